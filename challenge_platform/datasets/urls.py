from django.urls import path

from ..challenges.routes import CHALLENGE, PHASE
from . import views

app_name = "datasets"
urlpatterns = [
    path(CHALLENGE + "data/", views.datasets, name="list"),
    path(CHALLENGE + "data/<int:dataset>/", views.download, name="download"),
    path(PHASE + "reference/", views.reference, name="reference"),
    path(PHASE + "reference/clear/", views.clear_reference, name="clear_reference"),
]
