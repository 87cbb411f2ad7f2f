apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deschedule-surge
spec:
  policyName: deschedule-surge
  validationActions: [Deny]
