---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cachedqueries.keepwarm.dev
spec:
  group: keepwarm.dev
  names:
    categories:
    - keepwarm
    kind: CachedQuery
    listKind: CachedQueryList
    plural: cachedqueries
    shortNames:
    - cq
    singular: cachedquery
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[0].reason
      name: Reason
      type: string
    - jsonPath: .spec.ttl
      name: TTL
      type: string
    - jsonPath: .status.freshness
      name: Freshness
      type: string
    - jsonPath: .status.lastRefreshTime
      name: Refreshed
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.rows
      name: Rows
      priority: 1
      type: integer
    - jsonPath: .status.duration
      name: Took
      priority: 1
      type: string
    - jsonPath: .status.redisKey
      name: Key
      priority: 1
      type: string
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: CachedQuery keeps one query's result in Redis, and replaces it
          before it expires.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec declares the query.
            properties:
              args:
                description: |-
                  Args are WP_Query args as plain YAML. The API server sorts map keys, so write an orderby
                  with several keys as a list of one-key maps. The derived key is the one that keepwarm_query() computes.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              backendRef:
                default:
                  name: default
                description: BackendRef names the CacheBackend, in this namespace,
                  that holds the site's MySQL and Redis.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              blogID:
                default: 1
                description: BlogID picks the site of a multisite network.
                format: int64
                minimum: 1
                type: integer
              followChanges:
                default: true
                description: |-
                  FollowChanges rebuilds the entry when the backend's change source sees a write that can affect it.
                  With false, only the timed refresh picks up writes.
                type: boolean
              group:
                description: Group is the second argument of wp_cache_get(). A derived
                  key is in distributed_queries.
                maxLength: 256
                type: string
              ignoreArgs:
                description: |-
                  IgnoreArgs lists args that WordPress core does not know and that do not change this site's result,
                  such as a plugin's marker. Any other unknown arg is refused.
                items:
                  maxLength: 256
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              key:
                description: |-
                  Key is the first argument of wp_cache_get(), or for the JSON reader the Redis key after the
                  backend's keyPrefix. By default it is derived from the args.
                maxLength: 512
                minLength: 1
                type: string
              phpArgs:
                description: |-
                  PHPArgs are WP_Query args pasted from PHP source: array(...), [...] or a quoted query string.
                  Order and types survive, so the derived key is wp_q_ + md5(serialize($args)).
                maxLength: 262144
                minLength: 1
                type: string
              reader:
                default: ObjectCache
                description: |-
                  Reader says who reads the entry: ObjectCache for wp_cache_get(), JSON for a GET from any language,
                  or WPQuery for a plain WP_Query through the must-use plugin.
                enum:
                - ObjectCache
                - JSON
                - WPQuery
                type: string
              refreshEvery:
                description: |-
                  RefreshEvery is the time between timed rebuilds, less up to 10% of jitter that is stable per key.
                  At least 500ms and below ttl. The default is two thirds of ttl.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: refreshEvery must be at least 500ms
                  rule: '!self.matches(''^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$'')
                    || duration(self) >= duration(''500ms'')'
                - message: 'write a number and one of the units ms, s, m, h with no
                    space, up to 8760h: 1h for an hour, 24h for a day'
                  rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')
                    && duration(self) <= duration('8760h')
              sql:
                description: SQL is one SELECT, run with the grants of the backend's
                  account.
                properties:
                  params:
                    description: 'Params are the values of the ? marks, in order:
                      strings, numbers, booleans or null.'
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 10000
                    type: array
                    x-kubernetes-list-type: atomic
                  query:
                    description: Query is the statement, with a ? for each parameter.
                    maxLength: 262144
                    minLength: 1
                    type: string
                  shape:
                    default: Rows
                    description: |-
                      Shape is Rows for $wpdb->get_results(), AssocRows for the same with ARRAY_A,
                      Row for get_row(), Column for get_col() and Value for get_var().
                    enum:
                    - Rows
                    - AssocRows
                    - Row
                    - Column
                    - Value
                    type: string
                  tables:
                    description: |-
                      Tables names the tables that the statement reads through a view or a function,
                      so that a write to one of them rebuilds the entry. The JSON reader needs it to take text from a view
                      or function, and no posts table may be among them.
                    items:
                      maxLength: 129
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - query
                type: object
              staleIfError:
                default: 1h
                description: |-
                  StaleIfError is how long past its TTL the last good value is kept while rebuilds fail.
                  With 0s it lapses at its TTL.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: 'write a number and one of the units ms, s, m, h with no
                    space, up to 8760h: 1h for an hour, 24h for a day'
                  rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')
                    && duration(self) <= duration('8760h')
              suspend:
                default: false
                description: Suspend stops all work on the entry, which then lapses
                  at its TTL.
                type: boolean
              timeout:
                default: 30s
                description: Timeout is how long a rebuild may run before the server
                  stops it. From 100ms to 1h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: timeout must be from 100ms to 1h
                  rule: '!self.matches(''^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$'')
                    || (duration(self) >= duration(''100ms'') && duration(self) <=
                    duration(''1h''))'
                - message: 'write a number and one of the units ms, s, m, h with no
                    space, up to 8760h: 1h for an hour, 24h for a day'
                  rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')
                    && duration(self) <= duration('8760h')
              ttl:
                description: TTL is how long the entry lives in Redis after a rebuild,
                  such as 1h. At least 1s.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: ttl must be at least 1s
                  rule: '!self.matches(''^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$'')
                    || duration(self) >= duration(''1s'')'
                - message: 'write a number and one of the units ms, s, m, h with no
                    space, up to 8760h: 1h for an hour, 24h for a day'
                  rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')
                    && duration(self) <= duration('8760h')
            required:
            - ttl
            type: object
            x-kubernetes-validations:
            - message: 'state the query in exactly one way: keep one of args, phpArgs
                and sql'
              rule: '[has(self.args), has(self.phpArgs), has(self.sql)].exists_one(given,
                given)'
            - message: 'refreshEvery must be below ttl: lower it, or leave it out
                to refresh at two thirds of ttl'
              rule: '!has(self.refreshEvery) || ![self.ttl, self.refreshEvery].all(d,
                d.matches(''^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$'')) || duration(self.refreshEvery)
                < duration(self.ttl)'
            - message: give key and group together, as in wp_cache_get($key, $group)
              rule: self.reader != 'ObjectCache' || has(self.key) == has(self.group)
            - message: 'sql has no derived key: add the key and group that your code
                passes to wp_cache_get()'
              rule: self.reader != 'ObjectCache' || !has(self.sql) || has(self.key)
            - message: the JSON reader needs a key and takes no group
              rule: self.reader != 'JSON' || (has(self.key) && !has(self.group))
            - message: 'the WPQuery reader derives its key: remove key and group'
              rule: self.reader != 'WPQuery' || !(has(self.key) || has(self.group))
            - message: 'ignoreArgs applies to args and phpArgs: remove it'
              rule: '!has(self.sql) || !has(self.ignoreArgs) || size(self.ignoreArgs)
                == 0'
          status:
            default:
              observedGeneration: -1
            description: Status reports on the entry.
            properties:
              advice:
                description: Advice says what would make the rebuild cheaper. The
                  operator never acts on it.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              bytes:
                description: Bytes is the size of the sampled value.
                format: int64
                type: integer
              conditions:
                description: 'Conditions are Ready or Suspended, and while they hold:
                  Reconciling, Stalled, Stale and Unread.'
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              duration:
                description: Duration is how long the sampled rebuild took, such as
                  1.2ms.
                type: string
              freshness:
                description: 'Freshness says what picks up a write: Binlog, Stamps,
                  or only the TTL.'
                enum:
                - Binlog
                - Stamps
                - TTL
                type: string
              lastHandledRefresh:
                description: LastHandledRefresh echoes the keepwarm.dev/refresh annotation
                  once its rebuild has ended.
                type: string
              lastRefreshTime:
                description: LastRefreshTime is when the sampled rebuild was written.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              redisKey:
                description: RedisKey is the entry's final key in Redis.
                type: string
              rows:
                description: Rows is the number of posts or rows in the sampled rebuild.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
