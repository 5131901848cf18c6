from django.urls import path

from . import tus

app_name = "uploads"
urlpatterns = [
    path("", tus.UploadsView.as_view(), name="uploads"),
    path("<uuid:id>", tus.UploadView.as_view(), name="upload"),
]
