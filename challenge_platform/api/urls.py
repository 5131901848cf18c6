from django.urls import include, path

from . import (
    account,
    applications,
    challenges,
    datasets,
    leaderboards,
    pages,
    phases,
    references,
    schema,
    submissions,
    teams,
)

AREAS = [
    account,
    applications,
    challenges,
    datasets,
    leaderboards,
    pages,
    phases,
    references,
    submissions,
    teams,
]

app_name = "api"
urlpatterns = [
    path("v1/", include([route for area in AREAS for route in area.urlpatterns])),
    *schema.urlpatterns,
]
