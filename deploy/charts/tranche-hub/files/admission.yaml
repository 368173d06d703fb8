# The rules that RBAC cannot express: the spec of a ValidatingAdmissionPolicy under each name.
# One whose name ends in -advice only warns.

set-bindings:
  matchConstraints:
    resourceRules:
      - apiGroups: [cluster.open-cluster-management.io]
        apiVersions: ['*']
        resources: [managedclustersetbindings]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: names-a-new-set
      expression: oldObject == null || oldObject.spec.clusterSet != object.spec.clusterSet
  validations:
    - expression: >-
        authorizer.group('cluster.open-cluster-management.io').resource('managedclustersets')
        .subresource('bind').name(object.spec.clusterSet).check('create').allowed()
      messageExpression: >-
        'binding cluster set ' + object.spec.clusterSet + ' takes the right to create managedclustersets/bind on it'
      reason: Forbidden

policies:
  matchConstraints:
    resourceRules:
      - apiGroups: [policy.open-cluster-management.io]
        apiVersions: ['*']
        resources: [policies]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: not-the-hub
      expression: request.userInfo.username != '{{ include "hub.user" . }}'
  variables:
    - name: account
      expression: object.?spec.?hubTemplateOptions.?serviceAccountName.orValue('')
  validations:
    # No server has this subresource. Naming it lets cluster administrators mend and restore replicas.
    - expression: >-
        !has(object.metadata.labels) || !('policy.open-cluster-management.io/root-policy' in object.metadata.labels) ||
        authorizer.requestResource.subresource('replicas').check('update').allowed()
      message: the label policy.open-cluster-management.io/root-policy marks a replica, and only the hub writes those
      reason: Forbidden
    - expression: >-
        variables.account == '' || (oldObject != null && oldObject.spec == object.spec) ||
        ['use', 'impersonate'].exists(verb, authorizer.group('').resource('serviceaccounts')
        .namespace(request.namespace).name(variables.account).check(verb).allowed())
      messageExpression: >-
        'spec.hubTemplateOptions.serviceAccountName takes the right to use or impersonate ServiceAccount ' + variables.account
      reason: Forbidden

# What the hub keeps on a root, so that a hold and a staged removal outlive their record.
marks:
  matchConstraints:
    resourceRules:
      - apiGroups: [policy.open-cluster-management.io]
        apiVersions: ['*']
        resources: [policies, policysets]
        operations: [UPDATE]
  matchConditions:
    - name: not-the-hub
      expression: request.userInfo.username != '{{ include "hub.user" . }}'
  variables:
    # `held` comes and goes with each rollout, so an exported file is soon behind in that. The hub sets it right.
    - name: marks
      expression: >-
        [object, oldObject].map(each,
        each.metadata.?annotations[?'tranche.dev/rollout'].orValue('').replace(',"held":true', ''))
    - name: staged
      expression: >-
        [object, oldObject].map(each, 'tranche.dev/staged-removal' in each.metadata.?finalizers.orValue([]))
    # Cluster administrators have this.
    - name: mayMend
      expression: authorizer.requestResource.subresource('finalizers').check('update').allowed()
  validations:
    - expression: variables.marks[0] == variables.marks[1] || variables.mayMend
      message: >-
        only the hub changes the annotation tranche.dev/rollout. Apply a file that has never had it, or copy its
        value from the live object
      reason: Forbidden
    - expression: variables.staged[0] || !variables.staged[1] || variables.mayMend
      message: >-
        only the hub takes off the finalizer tranche.dev/staged-removal, once the policy has left its clusters.
        Apply a file that has never had metadata.finalizers, or list it there
      reason: Forbidden

orders:
  matchConstraints:
    resourceRules:
      - apiGroups: [tranche.dev]
        apiVersions: ['*']
        resources: [policyrollouts]
        operations: [UPDATE]
  matchConditions:
    # The hub signs for the callers of its REST API.
    - name: not-the-hub
      expression: request.userInfo.username != '{{ include "hub.user" . }}'
  variables:
    - name: orders
      expression: 'has(object.spec) ? object.spec : {}'
    - name: before
      expression: 'has(oldObject.spec) ? oldObject.spec : {}'
  validations:
    - expression: >-
        ['pauseOrder', 'retry', 'rollback', 'expedite', 'confirmRemoval'].all(name,
        !(name in variables.orders) || !has(variables.orders[name].by) ||
        variables.orders[name].by == request.userInfo.username ||
        (name in variables.before && variables.before[name] == variables.orders[name])) &&
        ['approvals', 'skips'].all(name, !(name in variables.orders) || variables.orders[name].all(order,
        !has(order.by) || order.by == request.userInfo.username ||
        (name in variables.before && order in variables.before[name])))
      messageExpression: "'an order that you give must have by: ' + request.userInfo.username + ', or no by'"
      reason: Forbidden
    # A record that names another owner is deleted, and the rollout's state with it.
    - expression: >-
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences ||
        authorizer.requestResource.check('delete').allowed()
      message: changing the owner of a PolicyRollout takes the right to delete it
      reason: Forbidden

expedite:
  matchConstraints:
    resourceRules:
      - apiGroups: [tranche.dev]
        apiVersions: ['*']
        resources: [policyrollouts]
        operations: [CREATE, UPDATE]
  matchConditions:
    # The hub asks for the verb on behalf of the callers of its REST API.
    - name: not-the-hub
      expression: request.userInfo.username != '{{ include "hub.user" . }}'
    - name: gives-the-order
      expression: >-
        object.?spec.?expedite.hasValue() && (oldObject == null || oldObject.?spec.?expedite != object.?spec.?expedite)
  validations:
    - expression: authorizer.requestResource.check('expedite').allowed()
      message: spec.expedite takes the verb expedite on policyrollouts, which the role tranche:responder has
      reason: Forbidden

fleet-strategy-advice:
  matchConstraints:
    resourceRules:
      - apiGroups: [tranche.dev]
        apiVersions: ['*']
        resources: [fleetstrategies]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: required
      expression: object.spec.mode == 'Required'
  validations:
    - expression: >-
        size(object.spec.?policySelector.?matchLabels.orValue({})) +
        size(object.spec.?policySelector.?matchExpressions.orValue([])) == 0
      message: >-
        spec.policySelector: authors choose their policies' labels, so they can choose whether this is required of
        them. Select by namespaceSelector instead
    - expression: has(object.spec.stages) || object.spec.rolloutStrategy.?type.orValue('All') == 'All'
      message: >-
        spec.stages: with none, authors choose the order of the clusters and which of them need an approval, through
        their Placements' groups

audit:
  matchConstraints:
    resourceRules:
      - apiGroups: [tranche.dev]
        apiVersions: ['*']
        resources: [rolloutrecords]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: not-the-hub
      expression: request.userInfo.username != '{{ include "hub.user" . }}'
  validations:
    # No server has this subresource. Naming it lets cluster administrators restore a backup.
    - expression: authorizer.requestResource.subresource('restore').check('update').allowed()
      message: only the hub writes a RolloutRecord
      reason: Forbidden

agents:
  matchConstraints:
    resourceRules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: ['*']
        resources: [leases]
        operations: [CREATE]
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [serviceaccounts/token]
        operations: [CREATE]
  matchConditions:
    - name: an-agent-in-its-namespace
      expression: request.userInfo.username == 'system:serviceaccount:' + request.namespace + ':tranche-agent'
  validations:
    - expression: request.resource.resource != 'leases' || object.metadata.name == 'managed-cluster-lease'
      message: an agent may create no Lease but managed-cluster-lease
      reason: Forbidden
    - expression: >-
        request.resource.resource != 'serviceaccounts' ||
        object.spec.expirationSeconds <= {{ int64 .Values.admission.maxAgentTokenSeconds }}
      message: an agent's token may last at most {{ int64 .Values.admission.maxAgentTokenSeconds }} seconds
      reason: Forbidden

hub:
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [secrets]
        operations: [CREATE]
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [controllerrevisions]
        operations: [CREATE, DELETE]
  matchConditions:
    - name: the-hub
      expression: request.userInfo.username == '{{ include "hub.user" . }}'
  validations:
    # Kubernetes fills a Secret of another type with the token of any ServiceAccount that it names.
    - expression: >-
        request.resource.resource != 'secrets' ||
        (object.type == 'Opaque' && (object.metadata.name == 'policy-encryption-key' ||
        (request.namespace == '{{ .Release.Namespace }}' && object.metadata.name.startsWith('tranche-inputs-'))))
      message: the hub may create no Secret but an Opaque one named policy-encryption-key, or tranche-inputs-* in its own namespace
      reason: Forbidden
    - expression: request.resource.resource != 'controllerrevisions' || request.name.startsWith('tranche-')
      message: the hub may write only ControllerRevisions whose names start with tranche-
      reason: Forbidden
