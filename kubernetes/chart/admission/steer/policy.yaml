# RBAC grants patch on a whole node. This leaves only adding, renewing and removing deschedule's one soft taint.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deschedule-steer
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [nodes], operations: [UPDATE] }
  # An overlay may move the account, or add to its name. The chart names its own account exactly.
  matchConditions:
    - name: is-deschedule
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:(.+-)?deschedule(-.+)?$')
  variables:
    - { name: taints, expression: 'object.spec.?taints.orValue([])' }
    - { name: oldTaints, expression: 'oldObject.spec.?taints.orValue([])' }
    - name: others
      expression: variables.taints.filter(taint, taint.key != 'deschedule/steer' || taint.effect != 'PreferNoSchedule')
    - name: oldOthers
      expression: variables.oldTaints.filter(taint, taint.key != 'deschedule/steer' || taint.effect != 'PreferNoSchedule')
    # As maps, so that a field that Kubernetes adds later is covered too.
    - { name: spec, expression: dyn(object.spec) }
    - { name: oldSpec, expression: dyn(oldObject.spec) }
  validations:
    - message: deschedule may change no taint but deschedule/steer with the effect PreferNoSchedule
      expression: variables.others == variables.oldOthers
    - message: the taint deschedule/steer must have its expiry, in seconds since the epoch, as its value
      expression: >-
        variables.taints.all(taint, taint in variables.others ||
        taint.?value.orValue('').matches('^[0-9]{1,10}$') && !has(taint.timeAdded))
    - message: deschedule may not cordon a node, or change the rest of its spec
      expression: >-
        variables.spec.all(field, field == 'taints' || variables.spec[?field] == variables.oldSpec[?field]) &&
        variables.oldSpec.all(field, field == 'taints' || field in variables.spec)
    - message: deschedule may not change a node's labels, annotations, owners, finalizers or generateName
      expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?generateName == oldObject.metadata.?generateName
