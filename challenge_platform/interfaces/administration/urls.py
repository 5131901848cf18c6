from django.urls import path

from .views import outbox, own_account, people, site

PERSON = "admin/people/<int:person>/"
ORGANIZERS = "admin/challenges/<slug:challenge>/organizers/"

app_name = "administration"
urlpatterns = [
    path("setup/<str:key>/", site.setup, name="setup"),
    path("accounts/profile/", own_account.profile, name="profile"),
    path("accounts/data/", own_account.data, name="data"),
    path("accounts/data/export/", own_account.export, name="export"),
    path("accounts/data/erase/", own_account.erase, name="erase"),
    path("admin/", site.overview, name="overview"),
    path("admin/challenges/", site.challenges, name="challenges"),
    path(ORGANIZERS, site.appoint, name="appoint"),
    path(ORGANIZERS + "<int:person>/remove/", site.dismiss, name="dismiss"),
    path("admin/audit/", site.audit_log, name="audit"),
    path("admin/people/", people.index, name="people"),
    path(PERSON, people.person, name="person"),
    path(PERSON + "vouch/", people.vouch, name="vouch"),
    path(PERSON + "reset-link/", people.reset_link, name="reset_link"),
    path(PERSON + "reset-two-factor/", people.reset_two_factor, name="reset_two_factor"),
    path(PERSON + "admin/", people.set_admin, name="set_admin"),
    path(PERSON + "creator/", people.set_creator, name="set_creator"),
    path(PERSON + "active/", people.set_active, name="set_active"),
    path("admin/outbox/", outbox.index, name="outbox"),
    path("admin/outbox/<int:mail>/", outbox.mail, name="mail"),
    path("admin/outbox/<int:mail>/send/", outbox.send_again, name="send_again"),
]
