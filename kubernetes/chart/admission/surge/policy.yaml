# RBAC grants patch on a whole pod. This leaves only a surge: detaching a pod from its ReplicaSet, and undoing that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deschedule-surge
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [UPDATE] }
  # An overlay may move the account, or add to its name. The chart names its own account exactly.
  matchConditions:
    - name: is-deschedule
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:(.+-)?deschedule(-.+)?$')
  variables:
    - { name: labels, expression: 'object.metadata.?labels.orValue({})' }
    - { name: oldLabels, expression: 'oldObject.metadata.?labels.orValue({})' }
    - { name: hash, expression: "variables.labels[?'pod-template-hash'].orValue('')" }
    - { name: oldHash, expression: "variables.oldLabels[?'pod-template-hash'].orValue('')" }
    - { name: owners, expression: 'object.metadata.?ownerReferences.orValue([])' }
    - { name: oldOwners, expression: 'oldObject.metadata.?ownerReferences.orValue([])' }
    - name: detaches
      expression: variables.hash == variables.oldHash + '-moving' && !variables.oldHash.endsWith('-moving')
    - name: undoes
      expression: variables.oldHash == variables.hash + '-moving' && variables.hash != ''
    # A patch whose reply was lost is sent again.
    - name: repeats
      expression: variables.hash == variables.oldHash && variables.owners == variables.oldOwners
  validations:
    - message: deschedule may only add -moving to a pod's pod-template-hash label, or take it off
      expression: variables.detaches || variables.undoes || variables.repeats
    - message: deschedule may not change a pod's other labels
      expression: >-
        size(variables.labels) == size(variables.oldLabels) &&
        variables.labels.all(key, key == 'pod-template-hash' || variables.labels[?key] == variables.oldLabels[?key])
    - message: deschedule may not change a pod's spec, annotations, finalizers or generateName
      expression: >-
        object.spec == oldObject.spec &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?generateName == oldObject.metadata.?generateName
    - message: deschedule may not change a pod's owners, other than whether its ReplicaSet controls it
      expression: >-
        variables.owners.map(owner, [owner.apiVersion, owner.kind, owner.name, owner.uid]) ==
        variables.oldOwners.map(owner, [owner.apiVersion, owner.kind, owner.name, owner.uid]) &&
        variables.owners.all(owner, owner.kind == 'ReplicaSet' || owner in variables.oldOwners)
    - message: deschedule may only detach a pod that a ReplicaSet controls, by clearing controller and blockOwnerDeletion
      expression: >-
        !variables.detaches ||
        variables.oldOwners.exists(owner, owner.kind == 'ReplicaSet' && owner.?controller.orValue(false)) &&
        variables.owners.all(owner, owner.kind != 'ReplicaSet' ||
        !owner.?controller.orValue(false) && !owner.?blockOwnerDeletion.orValue(false))
