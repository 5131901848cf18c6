from django.urls import path

from ..challenges.routes import CHALLENGE
from . import views

app_name = "datasets"
urlpatterns = [
    path(CHALLENGE + "data/", views.datasets, name="list"),
    path(CHALLENGE + "data/<int:dataset>/", views.download, name="download"),
]
