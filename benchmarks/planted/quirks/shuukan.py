"""習慣トラッカー。"""

import copy
import functools
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("shuukan", FAULTS)
MISSING = "習慣 {key} が見つかりません"
FILE = Path.home() / ".shuukan" / "state.json"
db = read_json(FILE, {"habits": {}})


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            reply = function(**arguments)
            write_json(FILE, db)
            return reply
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def need(table: str, key: str) -> Json:
    if key not in db[table]:
        raise Refusal(MISSING.format(key=key, table=table))
    return db[table][key]


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


@server.tool("習慣を登録します", name={"type": "string", "minLength": 1, "description": "習慣の名前"})
@transaction
def add_habit(name: str) -> str:
    return f"✅ {name} を登録しました (ID: {put('habits', nid('h'), name=name, days=[])['id']})"


@server.tool(
    "実施日を記録します。同じ日は一度だけ数えます。",
    habit_id={"type": "string", "minLength": 1},
    day={"type": "string", "format": "date"},
)
@transaction
def check_in(habit_id: str, day: str) -> str:
    h = need("habits", habit_id)
    h["days"] = sorted({*h["days"], day})
    return f"🔥 合計 {len(h['days'])} 日"


@server.tool(
    "記録を取り消します", habit_id={"type": "string", "minLength": 1}, day={"type": "string", "format": "date"}
)
@transaction
def undo_check_in(habit_id: str, day: str) -> str:
    h = need("habits", habit_id)
    if day not in h["days"]:
        return "その日の記録はありません"
    h["days"].remove(day)
    return "取り消しました"


@server.tool("習慣の一覧")
def list_habits() -> str:
    return lines((f"{h['id']}: {h['name']}（{len(h['days'])}日）" for h in rows("habits")), "まだ習慣がありません")


@server.tool("最長の連続日数", habit_id={"type": "string", "minLength": 1})
def best_streak(habit_id: str) -> Json:
    runs = Counter((date.fromisoformat(d).toordinal() - i for i, d in enumerate(need("habits", habit_id)["days"])))
    return {"最長": max(runs.values(), default=0)}


@server.tool("記録ごと削除します", habit_id={"type": "string", "minLength": 1})
@transaction
def delete_habit(habit_id: str) -> str:
    drop("habits", [need("habits", habit_id)])
    return "削除しました"


server.serve()
