"""The API: denied by default, paginated and throttled."""

from .environment import PROXY_COUNT, SITE_NAME, number

API_REQUESTS_PER_MINUTE = number("API_REQUESTS_PER_MINUTE", 3000)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "challenge_platform.accounts.tokens.TokenAuthentication",
        "challenge_platform.plumbing.core.api_defaults.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["challenge_platform.plumbing.core.api_defaults.Throttle"],
    "NUM_PROXIES": PROXY_COUNT,
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "challenge_platform.plumbing.core.api_defaults.AnyAccept",
    "DEFAULT_PARSER_CLASSES": ["challenge_platform.plumbing.core.api_defaults.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "challenge_platform.plumbing.core.api.handle_exception",
}

SPECTACULAR_SETTINGS = {
    "TITLE": f"{SITE_NAME} API",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": [],  # choices stay with their fields
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
    "COMPONENT_SPLIT_REQUEST": True,
}
