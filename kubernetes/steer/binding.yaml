apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deschedule-steer
spec:
  policyName: deschedule-steer
  validationActions: [Deny]
