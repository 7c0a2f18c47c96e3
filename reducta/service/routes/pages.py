"""The pages for browsers. They only read; whatever they change goes through the API."""

from __future__ import annotations

import asyncio
import math
import os
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from markupsafe import Markup

from reducta.core.schema.parts import COMPRESSED_ENDINGS
from reducta.service.errors import ApiError
from reducta.service.folder import SPEC_ENDINGS, is_spec
from reducta.service.outcomes import overall_outcome
from reducta.service.report_index import VERSIONS_PER_PAGE, numbered_page
from reducta.service.routes.dependencies import ItemQuery, ReportId, ServiceDep
from reducta.service.templating import page_response

QUERY_PARAMETERS = ("item", "page", "measure", "old", "new", "filter")
"""The parameters of a page's URL that are kept while the user signs in."""
RECENT_RUNS = 8
MAX_SPECS, MAX_UNSAVED_SPECS = 1000, 100

router = APIRouter(include_in_schema=False)

PageNumber = Annotated[int, Query(ge=1, le=10**9)]
TextQuery = Annotated[str, Query(max_length=1000)]


def _spec_page(request: Request, template: str, spec: str, **values: object) -> Response:
    """Returns a page with the tabs of a spec. One sent as text has a history, but no file."""
    try:
        saved = os.path.isfile(request.app.state.service.folder.spec_path(spec))
    except ApiError:
        saved = False
    return page_response(request, template, spec=spec, saved=saved, **values)


def _frame(
    request: Request, answer: bytes, spec: str, id: str = "", tab: str = "", **values: object
) -> Response:
    """Returns a page around the title and the body that one of `PageJobs` has made."""
    title, _, body = answer.decode().partition("\n")
    values |= {"title": title, "body": Markup(body), "id": id, "tab": tab}
    return _spec_page(request, "framed.html", spec, **values)


async def _spec_of(service: ServiceDep, id: str) -> str:
    version = (await service.reports.history()).by_id.get(id)
    return version.spec if version else ""


@router.get("/login")
async def login(request: Request) -> Response:
    """Shows the form that takes a token."""
    return page_response(request, "login.html")


@router.get("/")
async def home(service: ServiceDep, request: Request) -> Response:
    """Shows the specs with their last results, the recent runs and the data files."""
    folder = service.folder
    files = await asyncio.to_thread(folder.list_files, SPEC_ENDINGS + folder.data_endings)
    specs = [file.path for file in files if is_spec(file.path)]
    states = await service.states()
    unsaved = sorted(states.history.by_spec.keys() - set(specs))
    shown = [*specs[:MAX_SPECS], *unsaved[:MAX_UNSAVED_SPECS]]
    runs = service.runs.all()
    runs = runs[:RECENT_RUNS] + [run for run in runs[RECENT_RUNS:] if not run.finished]
    versions = [states.history.by_id.get(run.report or "") for run in runs]
    return page_response(
        request,
        "home.html",
        states=await asyncio.to_thread(lambda: [states.of(path) for path in shown]),
        more_specs=len(specs) + len(unsaved) - len(shown),
        data=[file for file in files if not is_spec(file.path)],
        runs=runs,
        outcomes={version.id: overall_outcome(version) for version in versions if version},
        endings=[*folder.format_endings, *COMPRESSED_ENDINGS],
        limits=service.settings.limits,
    )


@router.get("/specs/{path:path}")
async def editor(service: ServiceDep, request: Request, path: str) -> Response:
    """Shows the editor of the spec at `path`."""
    if not os.path.isfile(service.folder.spec_path(path)):
        raise ApiError(404, f"there is no spec `{path}`")
    return _spec_page(request, "editor.html", path, state=await service.state_of(path))


@router.get("/history/{path:path}")
async def history(
    service: ServiceDep, request: Request, path: str, measure: TextQuery = "", page: PageNumber = 1
) -> Response:
    """Shows one `page` of the versions of the spec at `path`, and the trend of `measure`."""
    state = await service.state_of(path)
    versions = (await service.reports.history()).oldest_first(path)
    page = min(page, max(1, math.ceil(len(versions) / VERSIONS_PER_PAGE)))
    answer = await service.jobs.call_cached(
        "pages.history",
        spec=path,
        versions=numbered_page(versions, page),
        measure=measure,
        total=len(versions),
        number=page,
        current=state.version,
    )
    return _frame(request, answer, path, tab="history", state=state)


@router.get("/compare")
async def compare(
    service: ServiceDep, request: Request, old: TextQuery, new: TextQuery
) -> Response:
    """Shows what changed from the report `old` to the report `new`, and the two side by side."""
    old, new = await service.reports.find(old), await service.reports.find(new)
    spec = await _spec_of(service, new)
    versions = (await service.reports.history()).oldest_first(spec)
    numbers = {version.id: number for number, version in enumerate(versions, 1)}
    answer = await service.jobs.call_cached(
        "pages.comparison", old=old, new=new, numbers=[numbers.get(old), numbers.get(new)]
    )
    return _frame(request, answer, spec)


@router.get("/reports/{report}")
async def report(service: ServiceDep, request: Request, id: ReportId) -> Response:
    """Shows a report, with links to the records behind its rules and items."""
    answer = await service.jobs.call_cached("pages.report", id=id)
    return _frame(request, answer, await _spec_of(service, id), id, tab="report")


@router.get("/reports/{report}/records")
async def records(
    service: ServiceDep,
    request: Request,
    id: ReportId,
    item: ItemQuery,
    page: PageNumber = 1,
    filter: TextQuery = "",
) -> Response:
    """Shows one `page` of the records behind the rule or the item that `item` names.

    With `filter`, only the records that show each of its words are counted and shown.
    """
    answer = await service.jobs.call(
        "data", "pages.records", id=id, item=item, number=page, words=filter
    )
    return _frame(request, answer, await _spec_of(service, id), id)


@router.get("/runs/{id}")
async def run(service: ServiceDep, request: Request, id: str) -> Response:
    """Shows the progress of the run `id`."""
    state = await service.runs.get(id)
    return _spec_page(request, "run.html", state.path, run=state)


@router.get("/docs")
async def api(request: Request) -> Response:
    """Shows the reference of the API, drawn from the OpenAPI document."""
    return page_response(request, "api.html", api=request.app.openapi())
