"""Lists the public repositories that the shipped priors learn from, and those that test them.

A benchmark takes a folder that holds a full clone of each, named as the repository is on GitHub.
"""

from pathlib import Path

LEARNED_FROM = [
    "Alamofire/Alamofire",
    "alacritty/alacritty",
    "apache/commons-lang",
    "apache/zeppelin",
    "axios/axios",
    "BurntSushi/ripgrep",
    "catchorg/Catch2",
    "changesets/changesets",
    "clap-rs/clap",
    "expressjs/express",
    "fmtlib/fmt",
    "gin-gonic/gin",
    "go-gorm/gorm",
    "google/gson",
    "guzzle/guzzle",
    "jekyll/jekyll",
    "jesseduffield/lazygit",
    "jqlang/jq",
    "junegunn/fzf",
    "libuv/libuv",
    "lobsters/lobsters",
    "mockito/mockito",
    "pallets/click",
    "pallets/flask",
    "phoenixframework/phoenix",
    "preactjs/preact",
    "psf/black",
    "psf/requests",
    "pydantic/pydantic",
    "restsharp/RestSharp",
    "scrapy/scrapy",
    "serilog/serilog",
    "sinatra/sinatra",
    "square/okio",
    "TanStack/query",
    "tokio-rs/tokio",
    "twigphp/Twig",
    "vitejs/vite",
]

HELD_OUT = [
    "AutoMapper/AutoMapper",
    "caddyserver/caddy",
    "elixir-ecto/ecto",
    "encode/httpx",
    "fastify/fastify",
    "gabime/spdlog",
    "hyperium/hyper",
    "jhy/jsoup",
    "labstack/echo",
    "libevent/libevent",
    "mybatis/mybatis-3",
    "puma/puma",
    "Seldaek/monolog",
    "sharkdp/bat",
    "Textualize/rich",
    "vuejs/core",
]


def clones(folder, names):
    """Returns the path in `folder` of each of the repositories, by its full name."""
    return {name: Path(folder, name.partition("/")[2]) for name in names}
