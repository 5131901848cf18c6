"""Signing up and signing in."""

from typing import Any

from .environment import PROXY_COUNT, SITE_NAME, SITE_URL, required, text

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_HASHERS = ["challenge_platform.accounts.hashers.QueueingHasher"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

ACCOUNT_ADAPTER = "challenge_platform.accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_FORM_CLASS = "challenge_platform.accounts.signup.SignupForm"
ACCOUNT_FORMS = {
    "signup": "challenge_platform.accounts.forms.SignupForm",
    "change_password": "challenge_platform.accounts.forms.ChangePasswordForm",
    "reset_password_from_key": "challenge_platform.accounts.forms.ResetPasswordForm",
}
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "challenge_platform.accounts.reset_keys.ResetKeys"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
# Nobody signs in before their address is verified, so no other rule has to ask.
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_CHANGE_EMAIL = True  # one address a person
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_EMAIL_NOTIFICATIONS = True
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{SITE_NAME}] "
ACCOUNT_DEFAULT_HTTP_PROTOCOL = SITE_URL.partition(":")[0]
ALLAUTH_TRUSTED_PROXY_COUNT = PROXY_COUNT

# These go by "key": an account or a mailbox. The limits by network address are in `accounts.floods`.
ACCOUNT_RATE_LIMITS = {
    "login_failed": "10/5m/key",
    "confirm_email": "1/30s/key,10/h/key",
    "reset_password": "10/h/key",
    "signup": None,
    "login": None,
    "reset_password_from_key": None,
}

MFA_TOTP_ISSUER = SITE_NAME
MFA_TOTP_TOLERANCE = 1  # a code that changes while it is typed still counts

SOCIALACCOUNT_ADAPTER = "challenge_platform.accounts.adapters.ProviderAdapter"
SOCIALACCOUNT_FORMS = {"signup": "challenge_platform.accounts.forms.ProviderSignupForm"}
SOCIALACCOUNT_AUTO_SIGNUP = False  # no provider tells the affiliation
# A matching address never opens an account: its owner signs in first, and then connects the provider.
SOCIALACCOUNT_EMAIL_AUTHENTICATION = False
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if text("OIDC_URL"):
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "APP": {
            "provider_id": "sso",
            "name": text("OIDC_NAME", "your institution"),
            "client_id": required("OIDC_CLIENT_ID", "OIDC_URL"),
            "secret": required("OIDC_CLIENT_SECRET", "OIDC_URL"),
            "settings": {"server_url": text("OIDC_URL").rstrip("/"), "oauth_pkce_enabled": True},
        }
    }
if text("ORCID_CLIENT_ID"):
    SOCIALACCOUNT_PROVIDERS["orcid"] = {
        "APP": {
            "name": "ORCID",
            "client_id": text("ORCID_CLIENT_ID"),
            "secret": required("ORCID_CLIENT_SECRET", "ORCID_CLIENT_ID"),
        }
    }
