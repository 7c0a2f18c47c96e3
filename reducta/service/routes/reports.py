"""The API of stored reports."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from reducta.core.results.report import Report
from reducta.reports.html import page
from reducta.reports.rendering import Format
from reducta.reports.store.report_files import has_table_files
from reducta.reports.store.store import Store
from reducta.service.errors import ApiError
from reducta.service.report_index import numbered_page
from reducta.service.routes.dependencies import (
    ERROR_RESPONSES,
    JSON,
    ItemQuery,
    Limit,
    Offset,
    ReportId,
    ReportReference,
    ServiceDep,
    json_response,
)
from reducta.service.schemas import ReportList, RowList, ScoreRequest
from reducta.service.settings import MEGABYTE
from reducta.spec.diagnostics import ReductaError

STREAMED_BYTES = MEGABYTE

router = APIRouter(prefix="/api", tags=["Reports"], responses=ERROR_RESPONSES)

_MEDIA_TYPES = {
    Format.JSON: JSON,
    Format.HTML: "text/html",
    Format.MARKDOWN: "text/markdown",
    Format.JUNIT: "application/xml",
    Format.SARIF: "application/sarif+json",
    Format.CODE_QUALITY: JSON,
    Format.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    Format.CSV: "text/csv",
}
_IN_ANY_FORMAT: dict[str, Any] = {
    "response_model": Report,
    "responses": {200: {"content": {kind: {} for kind in (*_MEDIA_TYPES.values(), "text/plain")}}},
}
_ALSO_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}

TableQuery = Annotated[str | None, Query(max_length=1000, description="Only this `NAME.TABLE`.")]
ReferenceQuery = Annotated[str, Query(max_length=100, description="An id, a label or `latest`.")]


def _response(format: Format, content: bytes, file_stem: str) -> Response:
    headers: dict[str, str] = {}
    if format is Format.HTML:
        headers["Content-Security-Policy"] = page.report_assets()["POLICY"]
    elif format in (Format.XLSX, Format.CSV):
        headers["Content-Disposition"] = f'attachment; filename="{file_stem}.{format}"'
    return Response(content, media_type=_MEDIA_TYPES.get(format, "text/plain"), headers=headers)


@router.get("/reports", response_model=ReportList)
async def list_reports(
    service: ServiceDep,
    spec: Annotated[str | None, Query(max_length=1000, description="Only this path's.")] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """Lists the stored reports, starting with the one that ran last."""
    history = await service.reports.history()
    versions = history.versions if spec is None else history.by_spec.get(spec, [])
    body = ReportList(total=len(versions), offset=offset, reports=versions[offset : offset + limit])
    return json_response(body.model_dump_json().encode())


@router.get("/reports/{report}", **_IN_ANY_FORMAT)
async def fetch_report(
    service: ServiceDep, id: ReportId, format: Format = Format.JSON, table: TableQuery = None
) -> Response:
    """Returns a report, in any format of the command line."""
    store = service.reports.store
    if format is Format.JSON and not table and not has_table_files(store.path(id)):
        return await _stored_json(store, id)
    content = await service.jobs.call_cached("reports.render", id=id, format=format, table=table)
    return _response(format, content, id)


async def _stored_json(store: Store, id: str) -> Response:
    """Returns a report's file as it is, if it matches its checksum. It needs no worker."""
    path = store.path(id)
    with suppress(OSError, ReductaError):
        status = path.stat()
        if status.st_size <= STREAMED_BYTES:
            # So small a read takes less time than handing it to a thread would.
            return json_response(store.content(id))
        if not await asyncio.to_thread(store.is_altered, id):
            response = FileResponse(path, media_type=JSON, stat_result=status)
            response.chunk_size = STREAMED_BYTES
            return response
    if not os.path.exists(path):
        raise ApiError(404, f"no report `{id}`")
    raise ApiError(422, f"the stored report {id} is damaged, or was edited after it was stored")


@router.get("/reports/{report}/tables/{analysis}/{table}", response_model=RowList)
async def page_table(
    service: ServiceDep,
    report: ReportReference,
    analysis: str,
    table: str,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """Returns some rows of a table."""
    id = await service.reports.find(report)
    rows = await service.jobs.call_cached(
        "reports.table", id=id, analysis=analysis, table=table, offset=offset, limit=limit
    )
    return json_response(rows)


@router.get("/reports/{report}/records", response_model=RowList, responses=_ALSO_CSV)
async def list_records(
    service: ServiceDep,
    id: ReportId,
    item: ItemQuery,
    format: Literal["json", "csv"] = "json",
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """Lists the rows behind a rule or an item, and in CSV all of them.

    The data must not have changed since the report was made.
    """
    if format == "csv":
        content = await service.jobs.call("data", "reports.records_csv", id=id, item=item)
        return _response(Format.CSV, content, f"{id}-records")
    arguments = {"id": id, "item": item, "offset": offset, "limit": limit}
    return json_response(await service.jobs.call("data", "reports.records", **arguments))


@router.post("/reports/{report}/score", response_model=RowList)
async def score_rows(service: ServiceDep, id: ReportId, body: ScoreRequest) -> Response:
    """Applies the model that a `predict` kept in the report to new rows. Nothing is stored."""
    if body.data:
        service.folder.data_path(body.data)
    return json_response(await service.jobs.call("data", "reports.score", id=id, **vars(body)))


@router.get("/diff", **_IN_ANY_FORMAT)
async def diff_reports(
    service: ServiceDep,
    old: ReferenceQuery,
    new: ReferenceQuery = "latest",
    format: Format = Format.JSON,
    table: TableQuery = None,
) -> Response:
    """Returns what changed between two reports and why, as a report."""
    ids = {"old": await service.reports.find(old), "new": await service.reports.find(new)}
    content = await service.jobs.call_cached("reports.diff", **ids, format=format, table=table)
    return _response(format, content, "-".join(ids.values()))


@router.get("/trend", **_IN_ANY_FORMAT)
async def trend(
    service: ServiceDep,
    spec: Annotated[str, Query(max_length=1000, description="The spec's path.")],
    measure: Annotated[str | None, Query(max_length=1000, description="Such as `auc`.")] = None,
    format: Format = Format.JSON,
) -> Response:
    """Returns a figure over the last 30 reports of a spec, as a report."""
    if not (versions := (await service.reports.history()).oldest_first(spec)):
        raise ApiError(404, f"`{spec}` has no report")
    latest = numbered_page(versions, 1)
    content = await service.jobs.call_cached(
        "reports.trend", versions=latest, measure=measure, format=format
    )
    return _response(format, content, "trend")
