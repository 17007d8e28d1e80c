# The container sandbox's image: runtimes only. Packages are installed at run time, into mounted folders.
# mcp-critic builds it on first use. MCP_CRITIC_BASE_IMAGE replaces the base, which needs Node.js, npm and /bin/sh.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}
USER 0:0

# The context holds the certificates that pip needs on this machine, if any, as ca.crt.
COPY . /opt/context/
ARG PIP_INDEX_URL

# Python and uv for Python servers, git and a compiler for install scripts.
# A base that has uv already, or has no apt, is taken as it is.
RUN set -e; \
    if command -v apt-get >/dev/null && ! command -v uv >/dev/null; then \
        apt-get update; \
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            ca-certificates g++ git make python3 python3-dev python3-venv; \
        if [ -s /opt/context/ca.crt ]; then export PIP_CERT=/opt/context/ca.crt; fi; \
        python3 -m venv /opt/uv; \
        /opt/uv/bin/pip install --no-cache-dir --only-binary :all: 'uv>=0.13'; \
        ln -s /opt/uv/bin/uv /usr/local/bin/uv; \
        rm -rf /var/lib/apt/lists/*; \
    fi

USER 65534:65534
