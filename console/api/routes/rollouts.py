"""Splitting a skill's traffic between two versions."""

from collections.abc import Callable
from typing import Any

import django_filters
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.canary import cautions, ledger, standing
from analytics.models import Rollup
from analytics.rollups import reading
from console.api.inputs import ClosedInput, Flag, Input, Label, Note, PrincipalName, ReasonSerializer, Text
from console.api.outputs import Row, name_of, texts
from console.api.routes.figures import TallySerializer, freshen
from console.api.view import View
from console.filters import Filters
from skills.access.policy import Action
from skills.core.errors import Conflict, NotFound
from skills.registry import lookup
from skills.registry.models import Skill
from skills.rollout import releases
from skills.rollout.models import Rollout


class RolloutSerializer(Row):
    skill = serializers.CharField(source="skill.name")
    stable = serializers.CharField(source="stable.label")
    candidate = serializers.CharField(source="candidate.label")
    started_by = name_of("started_by.name")

    class Meta:
        model = Rollout
        fields: tuple[str, ...] = (
            *("id", "skill", "state", "stable", "candidate", "percent", "auto", "reason"),
            *("steps", "step_seconds", "margin", "by_principal"),
            *("started_by", "started_at", "ended_at"),
        )


class SidesSerializer(serializers.Serializer):
    stable = TallySerializer()
    candidate = TallySerializer()

    def get_attribute(self, instance: Rollout) -> Any:
        freshen()
        sides = (Rollup.Scope.STABLE, Rollup.Scope.CANDIDATE)
        return {side.value: reading.tally(side, instance.pk) for side in sides}


class RolloutDetailSerializer(RolloutSerializer):
    figures = SidesSerializer(help_text="The calls that count in this rollout.")
    pinned = serializers.SerializerMethodField()
    warnings = serializers.SerializerMethodField()
    verdict = serializers.SerializerMethodField(
        help_text="`action`, `sentence`, `calls_needed` and `guardrails`."
    )

    class Meta(RolloutSerializer.Meta):
        fields = (*RolloutSerializer.Meta.fields, "figures", "pinned", "warnings", "verdict")

    def get_pinned(self, rollout: Rollout) -> list[str]:
        return releases.pinned_names(rollout)

    def get_warnings(self, rollout: Rollout) -> list[str]:
        return cautions.of(rollout.stable, rollout.candidate) if rollout.is_active else []

    def get_verdict(self, rollout: Rollout) -> dict[str, Any]:
        ledger.catch_up()
        now = standing.of(rollout)
        said = {"action": now.verdict.action, "sentence": now.sentence, "calls_needed": now.calls_needed}
        return said | {"guardrails": now.guardrails}

    def to_representation(self, instance: Rollout) -> dict[str, Any]:
        shown = super().to_representation(instance)
        # Why it stands where it does: the judge's words, unless a person has put it there.
        if instance.is_active and (not instance.reason or (instance.auto and instance.state == "running")):
            shown["reason"] = shown["verdict"]["sentence"]
        return shown


class TermsSerializer(Input):
    steps = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Default: 20, 50."
    )
    step_seconds = serializers.IntegerField(
        required=False, help_text="The least time at a step. Default: 300."
    )
    margin = serializers.FloatField(required=False, help_text="In points. Default: 5.")
    pinned = serializers.ListField(
        child=PrincipalName(),
        required=False,
        max_length=100,
        help_text="Principals who always get the candidate.",
    )


class NewRolloutSerializer(TermsSerializer):
    version = Label()
    percent = serializers.IntegerField(required=False, help_text="Default: the first step.")
    auto = Flag(default=True)


class RolloutEditSerializer(TermsSerializer, ClosedInput):
    percent = serializers.IntegerField(required=False)
    auto = Flag(required=False)
    state = Text(required=False, help_text="running or paused")
    reason = Note()


class RolloutFilters(Filters):
    skill = django_filters.CharFilter(label=gettext_lazy("Skill"), method="by_skill")
    state = django_filters.ChoiceFilter("state", label=gettext_lazy("State"), choices=Rollout.State.choices)

    def by_skill(self, rollouts: QuerySet, name: str, value: str) -> QuerySet:
        return rollouts.filter(skill__in=Skill.objects.filter(lookup.named(value)))


class Rollouts(View):
    needs = {"GET": Action.READ}
    filters = RolloutFilters

    @extend_schema(responses=RolloutSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Rollouts of every skill, newest first."""
        return self.page(RolloutSerializer, self.filtered(releases.rollouts_for(self.actor)))


class OneRollout(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=RolloutDetailSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Any rollout, with the figures of both sides."""
        if rollout := releases.rollouts_for(self.actor).filter(pk=pk).first():
            return self.one(RolloutDetailSerializer, rollout)
        raise NotFound(_("There is no such rollout."))


class RolloutView(View):
    def steer(self, reference: str, change: Callable[..., None], shape: type[Input]) -> Response:
        skill = lookup.get_skill(self.actor, reference)
        body = self.body(shape)
        if not (rollout := releases.active(skill)):
            raise Conflict(_("%(skill)s has no rollout in progress.") % {"skill": skill})
        change(self.actor, rollout, **body)
        return self.one(RolloutDetailSerializer, rollout)


class SkillRollout(RolloutView):
    needs = {"GET": Action.READ, "POST": Action.OPERATE, "PATCH": Action.OPERATE}

    @extend_schema(responses=RolloutDetailSerializer)
    def get(self, request: Request, skill: str) -> Response:
        """The skill's newest rollout, with the figures of both sides."""
        found = lookup.get_skill(self.actor, skill)
        if rollout := releases.rollouts_for(self.actor).filter(skill=found).first():
            return self.one(RolloutDetailSerializer, rollout)
        raise NotFound(_("%(skill)s has never had a rollout.") % {"skill": found})

    @extend_schema(request=NewRolloutSerializer, responses={201: RolloutDetailSerializer})
    def post(self, request: Request, skill: str) -> Response:
        """Give an approved version a share of the sessions."""
        found = lookup.get_skill(self.actor, skill)
        body = self.body(NewRolloutSerializer)
        candidate = lookup.version_of(found, body.pop("version"))
        body.setdefault("percent", min(body.get("steps") or [releases.DEFAULT_PERCENT]))
        rollout = releases.start(self.actor, candidate, **body)
        return self.one(RolloutDetailSerializer, rollout, 201)

    @extend_schema(request=RolloutEditSerializer, responses=RolloutDetailSerializer)
    def patch(self, request: Request, skill: str) -> Response:
        """Change the share, pause or resume. Raising the share moves no session back."""
        return self.steer(skill, releases.adjust, RolloutEditSerializer)


class Promote(RolloutView):
    needs = {"POST": Action.OPERATE}

    @extend_schema(request=ReasonSerializer, responses=RolloutDetailSerializer)
    def post(self, request: Request, skill: str) -> Response:
        """Make the candidate the live version."""
        return self.steer(skill, releases.promote, ReasonSerializer)


class RollBack(RolloutView):
    needs = {"POST": Action.OPERATE}

    @extend_schema(request=ReasonSerializer, responses=RolloutDetailSerializer)
    def post(self, request: Request, skill: str) -> Response:
        """Send all traffic to the stable version again."""
        return self.steer(skill, releases.roll_back, ReasonSerializer)


class WarningsSerializer(serializers.Serializer):
    warnings = texts()


class Warnings(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=WarningsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What to know before rolling this version out."""
        version = lookup.get_version(self.actor, pk)
        return Response({"warnings": cautions.of(version.skill.live, version) if version.skill.live else []})
