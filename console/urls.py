from django.urls import include, path

from console.api.routes.status import Metrics
from console.api.traces import Traces

urlpatterns = [
    path("api/", include("console.api.urls")),
    path("metrics", Metrics.as_view()),
    path("v1/traces", Traces.as_view()),
    path("", include("console.web.urls")),
]
handler400 = "console.web.errors.bad_request"
handler403 = "console.web.errors.forbidden"
handler404 = "console.web.errors.not_found"
handler500 = "console.web.errors.crashed"
