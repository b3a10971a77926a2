"""Print the JSON Schema of the models that the browser exchanges, for `api-types.mjs`."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from jupyter_gpufarm.spec.api import (
    chart_models,
    checkup_models,
    cluster_requests,
    launcher_models,
    mending_models,
    prune_models,
    views,
)


class Api(BaseModel):
    """Each kind of message between the browser and the server."""

    overview: views.Overview
    detail: views.SweepDetail
    leaderboard: views.Leaderboard
    trial: views.TrialView
    plan: views.Plan
    refusal: views.Refusal
    plan_request: launcher_models.PlanRequest
    bridge_request: launcher_models.BridgeRequest
    draft: launcher_models.Draft
    inspection: launcher_models.Inspection
    advice_request: launcher_models.AdviceRequest
    advice: launcher_models.Advice
    shipment: launcher_models.Shipment
    reservation: cluster_requests.Reservation
    cluster_request: cluster_requests.ClusterRequest
    cluster_option: cluster_requests.ClusterOption
    checkup: checkup_models.Checkup
    matrix: chart_models.Matrix
    curves: chart_models.Curves
    timeline: chart_models.Timeline
    trial_detail: chart_models.TrialDetail
    mend_request: mending_models.MendRequest
    code_place: mending_models.CodePlace
    mended: mending_models.Mended
    pruned: prune_models.Pruned


class Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False  # each title would become a type of its own

    def field_is_required(self, field: object, total: bool) -> bool:
        return True  # defaults are sent too

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        tuple_ = super().tuple_schema(schema)
        if "prefixItems" in tuple_:  # the converter knows only the older word
            tuple_["items"] = tuple_.pop("prefixItems")
        return tuple_


print(json.dumps(Api.model_json_schema(schema_generator=Generator, mode="serialization")))
