# Teaches Argo CD to read a Policy or PolicySet by its rollout, in place of its compliance:
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd/health.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.policy.open-cluster-management.io_Policy: &script |
    -- Argo CD gives a script from its ConfigMap no string library.
    local metadata, status = obj.metadata, obj.status or {}

    local function health(state, message)
      return { status = state, message = message }
    end

    if metadata.deletionTimestamp then
      return health("Progressing", "Waiting for its clusters to remove it")
    end

    -- A replica has its cluster's report, and no conditions.
    if (metadata.labels or {})["policy.open-cluster-management.io/root-policy"] then
      if status.rolloutStatus == "ToApply" then
        return health("Suspended", "Waiting for its wave")
      end
      local byCompliance = { Compliant = "Healthy", NonCompliant = "Degraded" }
      return health(byCompliance[status.compliant or ""] or "Progressing", status.compliant or "No report yet")
    end

    local holding = {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" and condition.observedGeneration == metadata.generation then
        holding[condition.type] = condition
      end
    end

    if holding.Stalled then
      return health("Degraded", holding.Stalled.message)
    end
    if holding.Reconciling then
      local isHeld = {
        WaitingForApproval = true,
        Paused = true,
        RemovalHeld = true,
        OutsideWindow = true,
        Frozen = true,
      }
      local state = isHeld[holding.Reconciling.reason] and "Suspended" or "Progressing"
      return health(state, holding.Reconciling.message)
    end
    if holding.Ready then
      local aside = status.compliant == "NonCompliant" and ". Some clusters are NonCompliant" or ""
      return health("Healthy", holding.Ready.message .. aside)
    end
    return health("Progressing", "Waiting for the Tranche hub to take up this change")
  resource.customizations.health.policy.open-cluster-management.io_PolicySet: *script
