# Written by make generate. Do not edit.
keepwarm:
  rules:
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - list
    - watch
  - apiGroups:
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
  - apiGroups:
    - keepwarm.dev
    resources:
    - cachebackends
    - cachedqueries
    verbs:
    - list
    - watch
  - apiGroups:
    - keepwarm.dev
    resources:
    - cachebackends/status
    - cachedqueries/status
    verbs:
    - patch
keepwarm-backend-editor:
  rules:
  - apiGroups:
    - keepwarm.dev
    resources:
    - cachebackends
    verbs:
    - create
    - delete
    - deletecollection
    - get
    - list
    - patch
    - update
    - watch
keepwarm-metrics-auth:
  rules:
  - apiGroups:
    - authentication.k8s.io
    resources:
    - tokenreviews
    verbs:
    - create
  - apiGroups:
    - authorization.k8s.io
    resources:
    - subjectaccessreviews
    verbs:
    - create
keepwarm-metrics-reader:
  rules:
  - nonResourceURLs:
    - /metrics
    verbs:
    - get
keepwarm-query-editor:
  rules:
  - apiGroups:
    - keepwarm.dev
    resources:
    - cachedqueries
    verbs:
    - create
    - delete
    - deletecollection
    - get
    - list
    - patch
    - update
    - watch
  - apiGroups:
    - keepwarm.dev
    resources:
    - cachebackends
    verbs:
    - get
    - list
    - watch
keepwarm-status-writer:
  rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - create
    - get
    - update
keepwarm-viewer:
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  rules:
  - apiGroups:
    - keepwarm.dev
    resources:
    - cachebackends
    - cachedqueries
    verbs:
    - get
    - list
    - watch
