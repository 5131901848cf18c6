from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path

from ..challenges.routes import CHALLENGE
from ..datasets import services
from ..datasets.policy import listed_datasets
from .endpoint import Endpoint, Who, operation


class DatasetFile(Endpoint):
    @operation(Who.ANYONE, sends_file=True)
    def get(self, id: int) -> HttpResponseBase:
        """Download a dataset"""
        dataset = get_object_or_404(listed_datasets(self.viewer), pk=id)
        return services.download_dataset(self.request._request, self.viewer, dataset)


urlpatterns = [path(CHALLENGE + "datasets/<int:id>/download/", DatasetFile.as_view(), name="download")]
