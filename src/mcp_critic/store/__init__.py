"""What is kept between runs: the catalog, the history, and its copy in Supabase."""
