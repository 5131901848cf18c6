from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Makes `{{ form }}` look the same on every page."""

    form_template_name = "core/form.html"
    field_template_name = "core/field.html"
