import socket

import pytest

from tests.service.serving import PATIENCE, until

MEGABYTE = 2**20


def operations(server):
    for path, methods in server.api.get("/openapi.json").json()["paths"].items():
        yield from ((method.upper(), path.replace("{", "").replace("}", "")) for method in methods)


def test_it_listens_on_loopback(server):
    assert server.url.startswith("http://127.0.0.1:")


def test_all_but_health_needs_a_token(server):
    pages = [("GET", path) for path in ("/", "/docs", "/openapi.json", "/reports/latest", "/x")]
    for method, path in [*operations(server), *pages, ("POST", "/api/session")]:
        wanted = 200 if path == "/api/health" else 401
        assert server.nobody.request(method, path).status_code == wanted, path
    assert server.nobody.get("/api/health").json().keys() == {"status"}


def test_only_the_whole_token_in_its_header_counts(server):
    token = server.token
    for given in ("Bearer", f"Bearer {token[:-1]}", f"Bearer {token}x", f"Basic {token}", b"\xff"):
        assert server.nobody.get("/api/specs", headers={"Authorization": given}).status_code == 401
    assert server.nobody.get("/api/specs", params={"token": token}).status_code == 401


def test_the_read_only_token_changes_and_computes_nothing(server):
    for method, path in operations(server):
        status = server.reader.request(method, path).status_code
        assert (status in (401, 403)) == (method != "GET"), path
    assert server.reader.get("/api/status").json()["role"] == "read"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:9", "[::1]:8000", "Reducta.test")),
        *((host, 400) for host in ("evil.test", "localhost.evil.test", "a@localhost", "192.0.2.1")),
    ],
)
def test_the_host_header_is_checked(server, host, status):
    assert server.api.get("/api/specs", headers={"Host": host}).status_code == status


def test_the_origin_is_checked(server):
    allowed = (server.url, "https://reducta.test")
    for origin in (*allowed, "null", "http://evil.test", "http://127.0.0.1:1", f"{server.url}.x"):
        answer = server.api.get("/api/specs", headers={"Origin": origin})
        assert answer.status_code == (200 if origin in allowed else 403)
        assert "access-control-allow-origin" not in answer.headers


def test_a_session_has_its_tokens_role_and_ends(server):
    def sign_in(token, origin):
        with server.client(token) as client:
            return client.post("/api/session", headers={"Origin": origin}).headers["set-cookie"]

    cookie = sign_in(server.token, server.url)
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert server.token not in cookie
    assert "Secure" in sign_in(server.token, "https://reducta.test")
    writer = {"Cookie": cookie.split(";")[0]}
    reader = {"Cookie": sign_in(server.read_token, server.url).split(";")[0]}
    origin = {"Origin": server.url}
    for headers, status in ((writer | origin, 200), (writer, 403), (reader | origin, 403)):
        answer = server.nobody.post("/api/format", json={"text": ""}, headers=headers)
        assert answer.status_code == status
    server.nobody.delete("/api/session", headers=writer | origin)
    assert server.nobody.get("/api/specs", headers=writer).status_code == 401


def test_tokens_stay_out_of_the_log(server):
    server.nobody.get(f"/marker/{server.token}?token={server.read_token}")
    sent_on = server.nobody.get(f"/runs/1?token={server.token}", headers={"Accept": "text/html"})
    assert sent_on.headers["location"] == "/login?next=%2Fruns%2F1"
    until(lambda: "/marker/" in server.log.read_text())
    for token in (server.token, server.read_token):
        assert token not in server.log.read_text() + "".join(server.banner)


@pytest.mark.parametrize(("line", "most"), [("POST /api/runs", 2), ("PUT /api/data/big.csv", 3)])
@pytest.mark.parametrize("chunked", [False, True])
def test_too_large_a_body_is_refused_before_it_ends(server, line, most, chunked):
    size = most * MEGABYTE + 1
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {size}"
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
    body = f"{size:x}\r\n{'x' * size}\r\n" if chunked else ""
    with socket.create_connection(("127.0.0.1", server.api.base_url.port), PATIENCE) as link:
        link.sendall(f"{head}{framing}\r\n\r\n{body}".encode())
        answer = b""
        while not answer.endswith(b"}"):
            answer += link.recv(4096)
    assert answer.startswith(b"HTTP/1.1 413")
    assert f"{most} MB at most".encode() in answer
    assert not [*server.folder.glob("big.csv"), *server.folder.glob(".*.upload")]


def test_an_upload_of_just_the_limit_is_taken(server):
    assert server.api.put("/api/data/full.csv", content=b"x" * 3 * MEGABYTE).status_code == 201


@pytest.mark.parametrize(
    "body",
    ['{"spec": "\\ud800"}', '{"spec": "", "params": {"a": NaN}}', '{"sepc": ""}', "{", "[" * 10**5],
    ids=["surrogate", "nan", "misspelt", "cut", "deep"],
)
def test_a_malformed_body_is_refused_in_words(server, body):
    answer = server.api.post(
        "/api/runs", content=body, headers={"Content-Type": "application/json"}
    )
    assert answer.status_code in (400, 422)
    assert answer.json()["error"]
