"""`evalrun env serve`, with OpenEnv's own client."""

import json
import subprocess
import sys
import urllib.request

import pytest
from openenv import GenericEnvClient
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect


@pytest.fixture
def serve():
    servers = []

    def start(*flags):
        command = [sys.executable, "-m", "evalrun", "env", "serve", "suite.yaml"]
        command += ["--task", "match", "--port", "0", *flags]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        address = servers[-1].stdout.readline().split()[-1]
        assert address.startswith("http://127.0.0.1:")
        return address

    yield start
    for server in servers:
        server.terminate()
        server.communicate()
        assert server.returncode == 0


def socket_at(address, **options):
    return connect(address.replace("http", "ws") + "ws", proxy=None, **options)


def ask(socket, message):
    socket.send(message if isinstance(message, str) else json.dumps(message))
    return json.loads(socket.recv())


def test_the_official_client_plays_a_whole_match(serve):
    points = [f"{x},{y}" for x in range(1, 8) for y in range(1, 8)]
    with GenericEnvClient(base_url=serve()).sync() as client:
        result = client.reset(seed=3)
        assert "gomoku" in result.observation["messages"][0]["content"]
        steps = 0
        while not result.done:
            result = client.step({"reply": f"Move: {points[steps % len(points)]}"})
            steps += 1
        assert steps > 2
        assert (
            result.reward
            == {"win": 1, "draw": 0.5, "loss": 0}[result.observation["outcome"]]
        )
        assert client.state() == {"episode_id": "match-3", "step_count": steps}


def test_a_bad_message_is_answered_and_the_session_goes_on(serve):
    with socket_at(serve()) as socket:
        for message, code in [
            ("{", "INVALID_JSON"),
            ([], "UNKNOWN_TYPE"),
            ({"type": "reset", "data": {"seed": -1}}, "VALIDATION_ERROR"),
            ({"type": "reset", "data": {"task": "wins"}}, "EXECUTION_ERROR"),
        ]:
            assert ask(socket, message)["data"]["code"] == code
        assert ask(socket, {"type": "reset"})["type"] == "observation"


def test_a_page_of_another_site_is_refused(serve):
    address = serve()
    with pytest.raises(InvalidStatus, match="403"):
        socket_at(address, origin="http://other.test")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert json.load(direct.open(address + "health")) == {"status": "healthy"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        direct.open(
            urllib.request.Request(address + "schema", headers={"Host": "other.test"})
        )


def test_sessions_are_limited_and_an_idle_one_gives_up_its_place(serve):
    address = serve("--max-sessions", "1", "--idle-seconds", "3")
    with socket_at(address, ping_interval=0.2) as first:
        assert ask(first, {"type": "state"})["type"] == "state"
        with socket_at(address) as second:
            assert ask(second, {"type": "state"})["data"]["code"] == "CAPACITY_REACHED"
        with pytest.raises(ConnectionClosed):
            first.recv(timeout=30)
    with socket_at(address) as third:
        assert ask(third, {"type": "state"})["type"] == "state"
