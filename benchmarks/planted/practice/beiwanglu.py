"""带回收站和置顶的备忘录。"""

import itertools
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS = {}

server = Server("beiwanglu", FAULTS)
memos, trash, ids = {}, {}, itertools.count(1)
ID = integer("备忘录编号")


def ok(data: Any) -> Json:
    return {"code": 0, "msg": "成功", "data": data}


def find(id: int, where: dict[int, Json]) -> Json:
    if id not in where:
        raise Refusal("备忘录不存在")
    return where[id]


@server.tool("新建备忘录", None, content=string("内容", minLength=1))
def add_memo(content: str) -> Json:
    id = next(ids)
    memos[id] = {"id": id, "content": content, "top": False}
    return ok(id)


@server.tool("查看详情", None, id=ID)
def get_memo(id: int) -> Json:
    return ok(find(id, memos))


@server.tool("切换置顶状态", None, id=ID)
def top_memo(id: int) -> Json:
    find(id, memos)["top"] ^= True
    return ok(memos[id])


@server.tool("删除（移入回收站）", None, id=ID)
def delete_memo(id: int) -> Json:
    trash[id] = find(id, memos)
    del memos[id]
    return ok(None)


@server.tool("从回收站恢复", None, id=ID)
def restore_memo(id: int) -> Json:
    memos[id] = find(id, trash)
    return ok(trash.pop(id))


@server.tool("分页列表，置顶项每页都显示", None, page=integer("页码", minimum=1, default=1))
def list_memos(page: int) -> Json:
    plain = [m for _, m in sorted(memos.items(), reverse=True) if not m["top"]]
    return ok(
        {
            "置顶": [m for m in memos.values() if m["top"]],
            "列表": plain[page * 5 - 5 : page * 5],
            "总数": len(plain),
            "回收站": list(trash.values()),
        }
    )


server.serve()
