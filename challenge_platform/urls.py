from django.urls import include, path

urlpatterns = [
    path("api/v1/uploads/", include("challenge_platform.uploads.urls")),
    path("api/", include("challenge_platform.api.urls")),
    path("", include("challenge_platform.leaderboards.urls")),
    path("", include("challenge_platform.portal.urls")),
    path("", include("challenge_platform.teams.urls")),
    path("", include("challenge_platform.datasets.urls")),
    path("", include("challenge_platform.submissions.urls")),
    path("", include("challenge_platform.results.urls")),
    path("", include("challenge_platform.discussion.urls")),
    path("", include("challenge_platform.organizing.urls")),
    path("", include("challenge_platform.administration.urls")),
    path("", include("challenge_platform.operations.urls")),
    path("accounts/", include("challenge_platform.accounts.urls")),
    path("accounts/", include("allauth.urls")),
]

handler500 = "challenge_platform.operations.views.server_error"
