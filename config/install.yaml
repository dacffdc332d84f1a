# Written by `make generate` from config/chart. Apply config/crd first.
apiVersion: v1
kind: Namespace
metadata:
  name: podfitter-system
---
# Source: podfitter/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: podfitter
      app.kubernetes.io/component: manager

---
# Source: podfitter/templates/rbac-system.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
---
# Source: podfitter/templates/rbac-system.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [podfitter]
    verbs: [get, list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podfitter]
    verbs: [list, watch, patch]
  # Always cluster-wide: a namespace being deleted loses its RoleBindings before its finalizers are cleared.
  - apiGroups: [cloudsql.cloud.google.com]
    resources: [authproxyworkloads]
    verbs: [get, list, watch, patch]
  - apiGroups: [cloudsql.cloud.google.com]
    resources: [authproxyworkloads/status]
    verbs: [patch]
  - apiGroups: [podfitter.dev]
    resources: [authproxies]
    verbs: [get, list, watch]
  - apiGroups: [podfitter.dev]
    resources: [authproxies/status]
    verbs: [patch]
  # Either of the two may be installed later.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [authproxyworkloads.cloudsql.cloud.google.com, authproxies.podfitter.dev]
    verbs: [list, watch]
---
# Source: podfitter/templates/rbac-workloads.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-workloads
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch]
  - apiGroups: ["argoproj.io"]
    resources: ["rollouts"]
    verbs: [get, list, watch, patch]
  - apiGroups: ["serving.knative.dev"]
    resources: ["services"]
    verbs: [get, list, watch]
  - apiGroups: ["serving.knative.dev"]
    resources: ["configurations"]
    verbs: [get, list, watch]
  - apiGroups: ["serving.knative.dev"]
    resources: ["revisions"]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
# Source: podfitter/templates/rbac-system.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podfitter
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "podfitter"
subjects:
  - kind: ServiceAccount
    name: podfitter
    namespace: "podfitter-system"

---
# Source: podfitter/templates/rbac-workloads.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podfitter-workloads
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "podfitter-workloads"
subjects:
  - kind: ServiceAccount
    name: podfitter
    namespace: "podfitter-system"

---
# Source: podfitter/templates/rbac-system.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
rules:
  # RBAC cannot limit create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfitter-serving-cert]
    verbs: [get, list, watch, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfitter-issued-cert]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfitter-hash-key]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfitter]
    verbs: [get, update]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
# Source: podfitter/templates/rbac-system.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "podfitter"
subjects:
  - kind: ServiceAccount
    name: podfitter
    namespace: "podfitter-system"
---
# Source: podfitter/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/component: manager
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
    - name: metrics
      port: 8443
      targetPort: metrics

---
# Source: podfitter/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  # The Service reaches a pod a moment after it is ready. This makes --wait and a rolling update wait for that.
  minReadySeconds: 5
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: podfitter
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels:
        app.kubernetes.io/component: manager
        app.kubernetes.io/instance: podfitter
        app.kubernetes.io/name: podfitter
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: podfitter
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: podfitter
              app.kubernetes.io/component: manager
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: podfitter
              app.kubernetes.io/component: manager
      containers:
        - name: manager
          image: "podfitter:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          args:
            - manager
            - --features=auth-proxy,config-hash
            - --system-namespace=podfitter-system
            - --cert-source=cert-manager
            - --leader-elect
            - --owner-kinds=Rollout.argoproj.io,Service.serving.knative.dev,Configuration.serving.knative.dev,Revision.serving.knative.dev
            - --rollouts=apply
            - --max-concurrent-rollouts=10
            - --log-level=info
            - --log-format=json
          ports:
            - name: webhook
              containerPort: 9443
            - name: metrics
              containerPort: 8443
            - name: health
              containerPort: 8081
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
---
# Source: podfitter/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: podfitter
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
webhooks:
  - name: open.pods.podfitter.dev
    clientConfig:
      service:
        name: podfitter
        namespace: "podfitter-system"
        path: /mutate-pods
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","podfitter-system"]
    matchConditions:
      - name: not-a-mirror-pod
        expression: '!has(object.metadata.annotations) || !("kubernetes.io/config.mirror" in object.metadata.annotations)'
      - name: namespace-is-served
        expression: '!" kube-system podfitter-system ".contains(" " + request.namespace + " ")'
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
---
# Source: podfitter/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: podfitter
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
webhooks:
  - name: authproxyworkloads.podfitter.dev
    clientConfig:
      service:
        name: podfitter
        namespace: "podfitter-system"
        path: /validate-cloudsql-cloud-google-com-v1-authproxyworkload
    rules:
      - apiGroups: [cloudsql.cloud.google.com]
        apiVersions: [v1]
        resources: [authproxyworkloads]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: spec-changes
        expression: 'request.operation != "UPDATE" || object.?spec != oldObject.?spec || object.metadata.?annotations[?"podfitter.dev/sidecar-placement"] != oldObject.metadata.?annotations[?"podfitter.dev/sidecar-placement"]'
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
  - name: authproxies.podfitter.dev
    clientConfig:
      service:
        name: podfitter
        namespace: "podfitter-system"
        path: /validate-podfitter-dev-v1alpha1-authproxy
    rules:
      - apiGroups: [podfitter.dev]
        apiVersions: [v1alpha1]
        resources: [authproxies]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: spec-changes
        expression: 'request.operation != "UPDATE" || object.?spec != oldObject.?spec || object.metadata.?annotations[?"podfitter.dev/sidecar-placement"] != oldObject.metadata.?annotations[?"podfitter.dev/sidecar-placement"]'
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 5
    admissionReviewVersions: [v1]

---
# Source: podfitter/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
spec:
  secretName: podfitter-issued-cert
  commonName: podfitter.podfitter-system.svc
  dnsNames:
    - podfitter.podfitter-system.svc
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: podfitter

---
# Source: podfitter/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: podfitter
  namespace: "podfitter-system"
  labels:
    app.kubernetes.io/name: podfitter
    app.kubernetes.io/instance: "podfitter"
    app.kubernetes.io/version: "0.2.0"
spec:
  selfSigned: {}
