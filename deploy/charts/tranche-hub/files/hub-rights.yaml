# All that the hub may do. The chart makes its roles from this, and `tranche doctor` checks against it.

everywhere:
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policysets, placementbindings, policyautomations]
    verbs: [get, list, watch]
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policies/status, policysets/status, policyautomations/status]
    verbs: [update]
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policysets, policyautomations]
    verbs: [patch]
  - apiGroups: [tranche.dev]
    resources: [policyrollouts]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [tranche.dev]
    resources: [rolloutrecords]
    verbs: [get, list, create, update, delete]
  - apiGroups: [tranche.dev]
    resources: [policyoverrides, fleetstrategies, changefreezes, policyexceptions]
    verbs: [get, list, watch]
  - apiGroups: [tranche.dev]
    resources: [policyrollouts/status, policyoverrides/status]
    verbs: [update]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters, managedclustersets, managedclustersetbindings, placements, placementdecisions]
    verbs: [get, list, watch]
  - apiGroups: [apps.open-cluster-management.io]
    resources: [placementrules]
    verbs: [get, list, watch]
  # A CRD that is deleted takes its objects along, which must remove no policy from a cluster.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  # Agents' heartbeats.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [managed-cluster-lease]
    verbs: [get, list, watch]
  # The last good spec, for a rollback.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, create, delete]
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  # Hub templates.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch]
  # Each cluster's key. RBAC cannot limit `create` by name, so an admission policy does.
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [policy-encryption-key]
    verbs: [get, list, watch, update]
  - apiGroups: ['']
    resources: [secrets]
    verbs: [create]
  # Their labels, for a FleetStrategy. The UID of kube-system keeps this hub's Redis keys apart from another's.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch]
  # On OpenShift, the hub's domain, which an AnsibleJob is told.
  - apiGroups: [config.openshift.io]
    resources: [dnses]
    resourceNames: [cluster]
    verbs: [get]
  # Callers of the REST API.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]

builtinPlacement:
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [create]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [patch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclustersets]
    verbs: [create, patch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [placementdecisions]
    verbs: [create, patch, delete]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [addonplacementscores]
    verbs: [list, watch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources:
      - managedclusters/status
      - managedclustersets/status
      - managedclustersetbindings/status
      - placements/status
      - placementdecisions/status
    verbs: [update]
  - apiGroups: [apps.open-cluster-management.io]
    resources: [placementrules/status]
    verbs: [update]

ownNamespace:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update, patch]
  # What the templates of kept revisions read.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]

# Over the whole cluster, either of the first two would be as good as cluster-admin.
policyNamespaces:
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [serviceaccounts]
    verbs: [get, list, watch, impersonate]
  - apiGroups: [tower.ansible.com]
    resources: [ansiblejobs]
    verbs: [create]
