"""Two clients of the official MCP SDK play a game in the arena at the given address.

One speaks a revision with sessions and the other the stateless one. The SDK checks every
answer against its tool's output schema.
"""

import asyncio
import json
import sys
import urllib.request

from mcp import Client
from mcp.types import Implementation

# Black's H8 would be a double-three.
BLACK = ["F8", "G8", "H6", "H7", "H8", "E8", "D8", "C8"]
WHITE = ["A1", "A3", "A5", "A7", "A9", "A11"]


def connect(arena, name, mode):
    request = urllib.request.Request(
        f"{arena}/join",
        data=json.dumps({"name": name}).encode(),
        headers={"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=10) as response:
        url = json.load(response)["url"]
    return Client(url, mode=mode, client_info=Implementation(name=name, version="1.2"))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def play(client, moves):
    """Plays the moves, and returns the reasons for those that were refused."""
    reasons = []
    for move in moves:
        state = await call(client, "get_state", wait_seconds=30)
        assert state["status"] == "your_turn", state
        moved = await call(client, "make_move", move=move, ply=state["ply"])
        if not moved["accepted"]:
            reasons.append(moved["reason"])
    return reasons


async def main(arena):
    async with (
        connect(arena, "with-session", "legacy") as black,
        connect(arena, "stateless", "auto") as white,
    ):
        assert black.protocol_version < "2026-07-28" <= white.protocol_version
        assert (await call(black, "join_game", model="script"))["status"] == "waiting"
        assert (await call(white, "join_game"))["color"] == "white"

        fouls, none = await asyncio.gather(play(black, BLACK), play(white, WHITE))
        assert len(fouls) == 1 and "double-three" in fouls[0], fouls
        assert none == []
        assert (await call(white, "resign"))["ending"] == "five"

        winner = (await call(black, "leaderboard"))["you"]
        loser = (await call(white, "leaderboard"))["you"]
        assert (winner["client"], loser["client"]) == (
            "with-session 1.2",
            "stateless 1.2",
        )
        print(winner["rating"], loser["rating"])


if __name__ == "__main__":
    asyncio.run(asyncio.wait_for(main(sys.argv[1]), timeout=60))
