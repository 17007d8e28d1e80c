"""A planner for social media posts: held in memory, camelCase tools, prefixed ids and numbered pages."""

from copy import deepcopy
from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "page_one_too_long": (["listPosts"], "Each page also holds the first post of the next."),
    "hashtags_shared": (["addHashtag", "getPost"], "A hashtag added to one post appears on the others of its batch."),
    "batch_half_done": (["draftPosts", "listPosts"], "A refused batch leaves behind the posts before the long one."),
    "stale_after_scheduling": (["schedulePost", "getPost"], "A post read before scheduling still reads as it was."),
    "sort_trips_on_drafts": (["listPosts"], "Sorting by publishOn fails when one of several posts has no day."),
    "replies_stay_on": (["editPost", "getPost"], "An edit that sets allowReplies to false is ignored."),
}
server = Server("queuebird", FAULTS, "Plan social media posts. The plan is held in memory and ends with the session.")
LIMITS = {"bluesky": 300, "mastodon": 500, "linkedin": 3000}
POST = string("The post's id, such as post_1", minLength=1)
NETWORK = string("The network that the post is for", enum=list(LIMITS))
BODY = string("The text: at most 300 characters on bluesky, 500 on mastodon and 3000 on linkedin", minLength=1)
REPLIES = boolean("Whether readers may reply")
HASHTAG = string("A hashtag, without the #", minLength=1, maxLength=100)
posts: dict[str, Json] = {}
rendered: dict[str, Json] = {}
numbers = count(1)


def post_of(post_id: str) -> Json:
    if post_id not in posts:
        raise Refusal(f"POST_NOT_FOUND: {post_id}")
    return posts[post_id]


def check_length(network: str, body: str) -> None:
    if len(body) > LIMITS[network]:
        raise Refusal(f"TOO_LONG: {network} allows {LIMITS[network]} characters")


def draft(network: str, body: str, allow_replies: bool, hashtags: list[str]) -> Json:
    check_length(network, body)
    post = {"postId": f"post_{next(numbers)}", "network": network, "body": body, "allowReplies": allow_replies}
    posts[post["postId"]] = post | {"hashtags": hashtags, "state": "draft", "publishOn": None}
    return posts[post["postId"]]


def changed(post: Json, **fields: Any) -> Json:
    post.update(fields)
    rendered.clear()
    return post


@server.tool("Create a draft post.", ADDS, network=NETWORK, body=BODY, allowReplies=REPLIES | {"default": True})
def draftPost(network: str, body: str, allowReplies: bool) -> Json:
    return draft(network, body, allowReplies, [])


@server.tool(
    "Create several separate drafts. If any is too long, none is created.",
    ADDS,
    network=NETWORK,
    bodies=array("The text of each post", items=BODY, minItems=1),
)
def draftPosts(network: str, bodies: list[str]) -> Json:
    if not server.fault("batch_half_done"):
        check_length(network, max(bodies, key=len))
    hashtags: list[str] = []
    shared = server.fault("hashtags_shared")
    return {"posts": [draft(network, body, True, hashtags if shared else []) for body in bodies]}


@server.tool("Get one post.", READS, postId=POST)
def getPost(postId: str) -> Json:
    if postId not in rendered:
        rendered[postId] = deepcopy(post_of(postId))
    return rendered[postId]


@server.tool("Change only the given fields of a post.", IDEMPOTENT, postId=POST, body=BODY, allowReplies=REPLIES)
def editPost(postId: str, **fields: Any) -> Json:
    post = post_of(postId)
    check_length(post["network"], fields.get("body", ""))
    if server.fault("replies_stay_on"):
        fields = {field: value or post[field] for field, value in fields.items()}
    return changed(post, **fields)


@server.tool(
    "Add a hashtag to a post, unless it has it.", ADDS | {"idempotentHint": True}, postId=POST, hashtag=HASHTAG
)
def addHashtag(postId: str, hashtag: str) -> Json:
    post = post_of(postId)
    if hashtag not in post["hashtags"]:
        post["hashtags"].append(hashtag)
    return changed(post)


@server.tool(
    "Put a post in the plan for a day, or move it to another day. Nothing is sent anywhere.",
    IDEMPOTENT,
    postId=POST,
    publishOn=string("The day, as YYYY-MM-DD", format="date"),
)
def schedulePost(postId: str, publishOn: str) -> Json:
    post = post_of(postId)
    post.update(state="scheduled", publishOn=publishOn)
    return post if server.fault("stale_after_scheduling") else changed(post)


@server.tool("Make a post a draft again, with no day.", IDEMPOTENT, postId=POST)
def unschedulePost(postId: str) -> Json:
    return changed(post_of(postId), state="draft", publishOn=None)


@server.tool("Delete a post.", CHANGES, postId=POST)
def discardPost(postId: str) -> Json:
    changed(post_of(postId))
    del posts[postId]
    return {"discarded": postId}


@server.tool(
    "List the posts that match all the filters given, a page at a time.",
    READS,
    network=NETWORK,
    state=string("Only posts in this state", enum=["draft", "scheduled"]),
    sortBy=string("Earliest first; by publishOn, drafts come last", enum=["created", "publishOn"], default="created"),
    page=integer("Page number, from 1", minimum=1, default=1),
    perPage=integer("Posts on a page", minimum=1, maximum=50, default=10),
)
def listPosts(sortBy: str, page: int, perPage: int, **filters: str) -> Json:
    found = [post for post in posts.values() if filters.items() <= post.items()]
    if sortBy == "publishOn":
        never = None if server.fault("sort_trips_on_drafts") else "never"
        found.sort(key=lambda post: post["publishOn"] or never)
    end = page * perPage + (1 if server.fault("page_one_too_long") else 0)
    totals = {"totalPosts": len(found), "totalPages": -(-len(found) // perPage)}
    return {"posts": found[(page - 1) * perPage : end], "page": page} | totals


server.serve()
