from django.urls import path

from ..challenges.routes import PHASE
from . import views

app_name = "references"
urlpatterns = [
    path(PHASE + "reference/", views.download, name="download"),
    path(PHASE + "reference/clear/", views.clear, name="clear"),
]
