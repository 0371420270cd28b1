"""A review as a file, for both the pages and the REST API."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from analytics.review import exports
from analytics.review.models import Review


def markdown(review: Review) -> HttpResponse:
    return _file(exports.as_markdown(review), "text/markdown", f"review-{review.pk}.md")


def csv(review: Review) -> HttpResponse:
    return _file(exports.as_csv(review), "text/csv", f"review-{review.pk}.csv")


def _file(data: bytes, media_type: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(data, f"{media_type}; charset=utf-8", headers=headers)
