-- The table that mcp-critic exports its runs to. Run this once in your project's SQL editor. Running it again is safe.

create table if not exists public.mcp_critic_runs (
    id text primary key,
    started_at timestamptz not null,
    duration_ms double precision not null,
    critic_version text not null,
    kind text not null,
    name text not null,
    version text,
    label text,
    repository_url text,
    recommendation text,
    reason text not null,
    complete boolean not null,
    protocol text not null,
    behavior text not null,
    repository text not null,
    success_rate double precision,
    coverage double precision,
    final_score integer,
    tools integer not null,
    problems text[] not null,
    report jsonb not null
);

-- A hash index, because a command line can be too long for a B-tree.
create index if not exists mcp_critic_runs_by_name on public.mcp_critic_runs using hash (name);
create index if not exists mcp_critic_runs_by_time on public.mcp_critic_runs (started_at desc);

-- Only the secret key may read and write, and not even that may delete.
alter table public.mcp_critic_runs enable row level security;
revoke all on public.mcp_critic_runs from anon, authenticated, service_role;
grant select, insert, update on public.mcp_critic_runs to service_role;

-- To let anyone with the publishable key read the results, reports included, take the dashes off these lines.
-- grant select on public.mcp_critic_runs to anon, authenticated;
-- drop policy if exists "Anyone may read" on public.mcp_critic_runs;
-- create policy "Anyone may read" on public.mcp_critic_runs for select to anon, authenticated using (true);

notify pgrst, 'reload schema';
