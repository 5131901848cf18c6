from django.urls import include, path

from . import (
    account,
    administration,
    applications,
    challenges,
    datasets,
    discussion,
    leaderboards,
    organizing,
    pages,
    phases,
    references,
    schema,
    submissions,
    teams,
)

AREAS = [
    account,
    administration,
    applications,
    challenges,
    datasets,
    discussion,
    leaderboards,
    organizing,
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
