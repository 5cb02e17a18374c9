---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keepwarm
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
