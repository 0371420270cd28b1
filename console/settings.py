from datetime import timedelta
from importlib.resources import files
from pathlib import Path

from csp.constants import NONE, SELF

from console import __version__
from console.runtime import environment, home

PACKAGE = Path(__file__).resolve().parent
DATA_DIR = home.data_dir()

DEBUG = False
DEMO = bool(environment.text("DEMO"))
SECRET_KEY = environment.text("SECRET_KEY") or home.generated_key(DATA_DIR, "secret_key")
ENCRYPTION_KEYS = environment.encryption_keys(DATA_DIR)
DATABASES = {"default": environment.database(DATA_DIR)}
REDIS_URL = environment.redis_url()
EGRESS_ALLOW = environment.egress_allow()
CA_BUNDLE = environment.text("CA_BUNDLE")
EMBEDDING_MODEL = environment.text("EMBEDDING_MODEL")
EMBEDDING_URL = environment.text("EMBEDDING_URL")
EMBEDDING_KEY = environment.text("EMBEDDING_KEY")
CHAT_URL = environment.chat_url()
CHAT_MODEL = environment.text("CHAT_MODEL")
CHAT_KEY = environment.text("CHAT_KEY")
OIDC = environment.oidc()
WORKER_THREADS = environment.number("WORKER_THREADS", 200)
MAX_QUEUE = environment.number("MAX_QUEUE", 2000)
SANDBOX = environment.sandbox()
SKILL_PACKAGES = environment.skill_packages(DATA_DIR)
SKILL_MEMORY_MB = environment.number("SKILL_MEMORY_MB", 512)

_public = environment.public_url()
PUBLIC_URL = _public.geturl()
# Without a public address, `serve` passes on the one that it listens at.
_host = _public.netloc.removesuffix(f":{_public.port}") or environment.text("LISTEN_HOST")
ALLOWED_HOSTS = [host for host in (_host, "localhost", "127.0.0.1", "[::1]") if host]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _public.scheme == "https" else 0
# Redirecting to HTTPS is the proxy's work, and the rest of the domain is not ours to pin.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W008", "security.W021"]
# Cookies ignore the port, so Django's default names would clash with other apps on localhost.
SESSION_COOKIE_NAME = "skillyard_session"
CSRF_COOKIE_NAME = "skillyard_csrf"
CSRF_FAILURE_VIEW = "console.web.errors.stale_form"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "lucide",
    "skills",
    "analytics",
    "console",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "console.web.assets.CompressAssets",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "console.urls"
APPEND_SLASH = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the checkout's top-level folder inside the package.
        "DIRS": [
            PACKAGE / "_templates" if (PACKAGE / "_templates").is_dir() else PACKAGE.parent / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "console.web.pages.frame",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "console.web.tags",
                "console.web.packages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [("plotly", str(files("plotly") / "package_data"))]
STORAGES = {"staticfiles": {"BACKEND": "console.web.assets.VersionedAssets"}}
SERVESTATIC_USE_FINDERS = True
# Pages name each file with a hash of its content.
SERVESTATIC_MAX_AGE = 365 * 24 * 3600
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # The hash is that of the empty string: Plotly adds an empty style element and fills it by script.
        "style-src": [SELF, "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

AUTH_USER_MODEL = "skills.Principal"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
# By name and address together, so that nobody can lock a colleague or a whole office out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_FORM_FIELD = "username"
AXES_USERNAME_CALLABLE = "console.web.signin.throttled_name"
AXES_LOCKOUT_CALLABLE = "console.web.signin.locked_out"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_NAME = "skillyard_language"
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = "UTC"
USE_TZ = True

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_UPLOAD_BYTES = 33 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["console.api.base.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["console.api.base.Policy"],
    "DEFAULT_PARSER_CLASSES": ["console.api.base.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "console.api.base.AlwaysJSON",
    "DEFAULT_PAGINATION_CLASS": "console.api.base.Pagination",
    "DEFAULT_SCHEMA_CLASS": "console.api.schema.Schema",
    "EXCEPTION_HANDLER": "console.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Skillyard",
    "DESCRIPTION": "Register, approve, grant, call and watch the skills of AI agents.",
    "VERSION": __version__,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "PREPROCESSING_HOOKS": ["console.api.schema.add_invoke"],
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "console.runtime.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": environment.log_format()}},
    "root": {"handlers": ["stderr"], "level": environment.text("LOG_LEVEL").upper() or "WARNING"},
    # Django warns of every 4xx with its path, and the path of an invitation is a secret.
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # At INFO these write lines for each call, and the HTTP client's would hold arguments.
        **{name: {"level": "WARNING"} for name in ("celery", "mcp", "httpx2", "httpcore2")},
    },
}
