"""Loopback package registries, for the packages that no public one has: broken, deprecated and look-alike ones."""

import base64
import hashlib
import json
from collections import defaultdict

from tests.support.loopback import Loopback
from tests.support.packages import tarball


class NpmRegistry(Loopback):
    """Serves the package documents of the npm registry API."""

    def __init__(self):
        super().__init__()
        self._versions = defaultdict(dict)
        self._tarballs = {}
        self.token = None
        self.before_tarball = lambda: None

    def publish(self, files, **registry_fields):
        manifest = json.loads(files["package.json"])
        content = tarball(files)
        path = f"/{manifest['name']}/-/{manifest['version']}.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
        self._tarballs[path] = content
        dist = {"tarball": self.url + path, "integrity": integrity}
        if isinstance(manifest.get("bin"), str):
            manifest["bin"] = {manifest["name"].rpartition("/")[2]: manifest["bin"]}
        self._versions[manifest["name"]][manifest["version"]] = {**manifest, "dist": dist, **registry_fields}

    @property
    def downloads(self):
        return [request.path for request in self.requests if request.path.endswith(".tgz")]

    def answer(self, request):
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return 401, {"error": "Unauthorized"}, {}
        if request.path in self._tarballs:
            self.before_tarball()
            return 200, self._tarballs[request.path], {}
        name = request.path[1:]
        if name not in self._versions:
            return 404, {"error": "Not found"}, {}
        versions = self._versions[name]
        return 200, {"name": name, "dist-tags": {"latest": list(versions)[-1]}, "versions": versions}, {}


class PythonIndex(Loopback):
    """Serves the JSON form of the simple repository API (PEP 691)."""

    def __init__(self):
        super().__init__()
        self._projects = defaultdict(list)
        self._files = {}

    def publish(self, project, file_name, content, yanked=False):
        self._files[f"/files/{file_name}"] = content
        hashes = {"sha256": hashlib.sha256(content).hexdigest()}
        url = f"{self.url}/files/{file_name}"
        self._projects[project].append({"filename": file_name, "url": url, "hashes": hashes, "yanked": yanked})

    def answer(self, request):
        if request.path in self._files:
            return 200, self._files[request.path], {}
        project = request.path.removeprefix("/simple/").rstrip("/")
        if project not in self._projects:
            return 404, b"Not Found", {}
        page = {"meta": {"api-version": "1.0"}, "name": project, "files": self._projects[project]}
        return 200, page, {"Content-Type": "application/vnd.pypi.simple.v1+json"}
