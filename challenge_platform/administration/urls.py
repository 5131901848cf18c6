from django.urls import path
from django.views.generic import TemplateView

app_name = "administration"
urlpatterns = [path("setup/<str:key>/", TemplateView.as_view(template_name="base.html"), name="setup")]
