from django.urls import include, path

from . import datasets, submissions

AREAS = [datasets, submissions]

app_name = "api"
urlpatterns = [path("v1/", include([route for area in AREAS for route in area.urlpatterns]))]
