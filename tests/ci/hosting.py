"""A repository as a host keeps it, with an open request, and the checkouts that jobs make."""

import textwrap

from tests.plugins.sources.git.building import Repo

OWN_FILES = ["src/cart.py", "src/tax.py"]
"""What the request changes. Its first edit of src/cart.py is on line 20."""
TARGET = "release/$(id);1"
"""A second name of the target branch, which a shell would not take as it stands."""


def code(name, count=30):
    return "".join(f"{name}_{number} = compute({number})\n" for number in range(1, count + 1))


class Host:
    """The repositories acme/shop and its fork bob/shop, and the ids of the commits that matter.

    main:    start - stale - target - latest
    request:       - first - head
    """

    def __init__(self, folder):
        self.url = folder.as_uri()
        (folder / "acme").mkdir()
        self.repo = repo = Repo(folder / "acme" / "shop", None)
        files = {f"src/{name}.py": code(name) for name in ("cart", "tax", "other", "queued")}
        repo.commit(0, "Start", files | {"tests/test_tax.py": code("test")})
        self.start = self._commit(1, "Fix a crash", {"src/other.py": ["fixed = 1"]})
        repo.git("clone", "-q", ".", folder / "bob" / "shop")

        repo.switch("request", "main")
        cart = code("cart").replace("compute(20)", "compute(-20)")
        self.first = self._commit(2, "Change the cart", {"src/cart.py": cart})
        self.head = self._commit(3, "Change the tax", {"src/tax.py": ["rate = 2"]})
        repo.git("push", "-q", folder / "bob" / "shop", "request")

        repo.switch("main")
        self.stale = self._commit(4, "Add a part", {"src/other.py": ["more = 1"]})
        others = {"src/other.py": ["most = 1"], "src/cart.py": code("top", 5) + code("cart")}
        self.target = self._commit(5, "Add another", others)
        self.latest = self._commit(6, "Add a third", {"src/late.py": code("late")})
        repo.git("branch", TARGET)

        self.merge = self._merge("refs/pull/7/merge", self.target, self.head)
        repo.git("switch", "-q", "--detach", self.latest)
        self.ahead = self._commit(7, "Be first in the queue", {"src/queued.py": ["first = 1"]})
        self.queued = self._merge("refs/queue/merged", self.ahead, self.head)
        repo.git("switch", "-q", "--detach", self.ahead)
        repo.git("cherry-pick", self.first, self.head, day=8)
        self.rebased = self._keep("refs/queue/rebased")

        repo.git("switch", "-q", "--detach", self.head)
        repo.merge(8, self.target)
        self.updated = self._keep("refs/pull/8/head")

        repo.git("switch", "-q", "--detach", self.head)
        self.untested = self._commit(8, "Drop a test", {"tests/test_tax.py": None})
        self.untested_merge = self._merge("refs/pull/9/merge", self.target, self.untested)
        repo.switch("main")

    def _commit(self, day, message, files):
        self.repo.commit(day, message, files)
        return self.repo.git("rev-parse", "HEAD")

    def _merge(self, ref, onto, head):
        self.repo.git("switch", "-q", "--detach", onto)
        self.repo.merge(8, head)
        return self._keep(ref)

    def _keep(self, ref):
        self.repo.git("update-ref", ref, "HEAD")
        return self.repo.git("rev-parse", "HEAD")

    def check_out(self, folder, commit, depth=1, owner="acme"):
        """Fetches one commit to a depth or, with 0, every branch too, as both hosts' runners do."""
        work = Repo(folder, None)
        work.git("remote", "add", "origin", f"{self.url}/{owner}/shop")
        extent = [f"--depth={depth}"] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
        work.git("fetch", "-q", "--no-tags", "origin", *extent, commit)
        work.git("checkout", "-q", "--detach", commit)
        return work


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    path.chmod(0o755)
