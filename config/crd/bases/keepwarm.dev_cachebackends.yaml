---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cachebackends.keepwarm.dev
spec:
  group: keepwarm.dev
  names:
    categories:
    - keepwarm
    kind: CacheBackend
    listKind: CacheBackendList
    plural: cachebackends
    singular: cachebackend
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.changeSource
      name: Changes
      type: string
    - jsonPath: .status.conditions[?(@.type=="SiteFound")].reason
      name: Site
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.mysql.address
      name: MySQL
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          CacheBackend is one site's, or one network's, MySQL and Redis.
          Whoever may create a CachedQuery in its namespace can read all that its MySQL account can.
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
            description: Spec describes the servers and the site.
            properties:
              changes:
                default: {}
                description: Changes says how writes to the database are noticed.
                properties:
                  budgetPercent:
                    default: 50
                    description: |-
                      BudgetPercent is the share of one connection's time that change-driven rebuilds may take,
                      across all replicas.
                    format: int32
                    maximum: 6400
                    minimum: 1
                    type: integer
                  source:
                    default: Auto
                    description: |-
                      Source is Binlog, Stamps (WordPress's last_changed keys) or None.
                      Auto takes the binlog if the server allows it and logs rows, and else the stamps.
                    enum:
                    - Auto
                    - Binlog
                    - Stamps
                    - None
                    type: string
                  writer:
                    description: Writer is the server to read the binlog from, when
                      mysql.address is a read replica of it.
                    properties:
                      address:
                        description: Address is the server's host:port, such as mysql:3306.
                        maxLength: 260
                        type: string
                        x-kubernetes-validations:
                        - message: write host:port, such as mysql:3306 or redis:6379,
                            with no scheme, user or path
                          rule: self.matches('^([A-Za-z0-9._-]+|[[][0-9A-Fa-f:.]+[]]):[0-9]{1,5}$')
                      secretRef:
                        description: SecretRef names the Secret with the password.
                          Leave it out for an account that has none.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                          passwordKey:
                            default: password
                            description: PasswordKey is the key that holds the password.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      tls:
                        description: 'TLS, when present, encrypts the connection and
                          verifies the server: tls: {} trusts the system''s roots.'
                        properties:
                          caRef:
                            description: CARef names the certificates to trust in
                              place of the system's roots.
                            properties:
                              key:
                                default: ca.crt
                                description: Key is the key that holds the certificates.
                                maxLength: 253
                                minLength: 1
                                type: string
                              kind:
                                default: Secret
                                description: Kind is Secret, which must be labelled,
                                  or ConfigMap.
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          clientCertRef:
                            description: ClientCertRef names a labelled Secret with
                              the keys tls.crt and tls.key.
                            properties:
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          serverName:
                            description: ServerName is the name that the server's
                              certificate must bear. By default it is the address's
                              host.
                            maxLength: 253
                            type: string
                        type: object
                      username:
                        description: Username is the account's name. By default it
                          is the Secret's key username.
                        maxLength: 256
                        type: string
                    required:
                    - address
                    type: object
                    x-kubernetes-validations:
                    - message: 'name the account: set username, or a secretRef whose
                        Secret has the key username'
                      rule: has(self.username) || has(self.secretRef)
                type: object
              mysql:
                description: MySQL is the server that queries run on. It may be a
                  read replica; see changes.writer.
                properties:
                  address:
                    description: Address is the server's host:port, such as mysql:3306.
                    maxLength: 260
                    type: string
                    x-kubernetes-validations:
                    - message: write host:port, such as mysql:3306 or redis:6379,
                        with no scheme, user or path
                      rule: self.matches('^([A-Za-z0-9._-]+|[[][0-9A-Fa-f:.]+[]]):[0-9]{1,5}$')
                  charset:
                    description: Charset is DB_CHARSET in wp-config.php. It is needed
                      if that is latin1, or if the site's tables are not in UTF-8.
                    enum:
                    - utf8mb4
                    - utf8
                    - latin1
                    type: string
                  database:
                    description: Database is the site's database, DB_NAME in wp-config.php.
                    maxLength: 64
                    minLength: 1
                    type: string
                  maxConcurrentQueries:
                    default: 4
                    description: MaxConcurrentQueries caps the rebuilds that run at
                      once, across all replicas.
                    format: int32
                    maximum: 64
                    minimum: 1
                    type: integer
                  secretRef:
                    description: SecretRef names the Secret with the password. Leave
                      it out for an account that has none.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      passwordKey:
                        default: password
                        description: PasswordKey is the key that holds the password.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  tls:
                    description: 'TLS, when present, encrypts the connection and verifies
                      the server: tls: {} trusts the system''s roots.'
                    properties:
                      caRef:
                        description: CARef names the certificates to trust in place
                          of the system's roots.
                        properties:
                          key:
                            default: ca.crt
                            description: Key is the key that holds the certificates.
                            maxLength: 253
                            minLength: 1
                            type: string
                          kind:
                            default: Secret
                            description: Kind is Secret, which must be labelled, or
                              ConfigMap.
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      clientCertRef:
                        description: ClientCertRef names a labelled Secret with the
                          keys tls.crt and tls.key.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      serverName:
                        description: ServerName is the name that the server's certificate
                          must bear. By default it is the address's host.
                        maxLength: 253
                        type: string
                    type: object
                  username:
                    description: Username is the account's name. By default it is
                      the Secret's key username.
                    maxLength: 256
                    type: string
                required:
                - address
                - database
                type: object
                x-kubernetes-validations:
                - message: 'name the account: set username, or a secretRef whose Secret
                    has the key username'
                  rule: has(self.username) || has(self.secretRef)
              redis:
                description: Redis is where the entries are kept.
                properties:
                  addresses:
                    description: Addresses are the host:port of the server, of the
                      sentinels, or of some nodes of the cluster.
                    items:
                      description: Address is a TCP address as host:port.
                      maxLength: 260
                      type: string
                      x-kubernetes-validations:
                      - message: write host:port, such as mysql:3306 or redis:6379,
                          with no scheme, user or path
                        rule: self.matches('^([A-Za-z0-9._-]+|[[][0-9A-Fa-f:.]+[]]):[0-9]{1,5}$')
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  db:
                    default: 0
                    description: DB is the database number, WP_REDIS_DATABASE in wp-config.php.
                    format: int32
                    minimum: 0
                    type: integer
                  masterName:
                    description: MasterName is the name under which the sentinels
                      know the primary.
                    maxLength: 256
                    minLength: 1
                    type: string
                  mode:
                    default: Standalone
                    description: Mode is Standalone, Sentinel or Cluster.
                    enum:
                    - Standalone
                    - Sentinel
                    - Cluster
                    type: string
                  secretRef:
                    description: SecretRef names the Secret with the password. Leave
                      it out for an account that has none.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      passwordKey:
                        default: password
                        description: PasswordKey is the key that holds the password.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  sentinelSecretRef:
                    description: SentinelSecretRef names the Secret with the sentinels'
                      own password, and their username if any.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      passwordKey:
                        default: password
                        description: PasswordKey is the key that holds the password.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  tls:
                    description: 'TLS, when present, encrypts the connection and verifies
                      the server: tls: {} trusts the system''s roots.'
                    properties:
                      caRef:
                        description: CARef names the certificates to trust in place
                          of the system's roots.
                        properties:
                          key:
                            default: ca.crt
                            description: Key is the key that holds the certificates.
                            maxLength: 253
                            minLength: 1
                            type: string
                          kind:
                            default: Secret
                            description: Kind is Secret, which must be labelled, or
                              ConfigMap.
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      clientCertRef:
                        description: ClientCertRef names a labelled Secret with the
                          keys tls.crt and tls.key.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      serverName:
                        description: ServerName is the name that the server's certificate
                          must bear. By default it is the address's host.
                        maxLength: 253
                        type: string
                    type: object
                  username:
                    description: Username is the account's name. By default it is
                      the Secret's key username.
                    maxLength: 256
                    type: string
                required:
                - addresses
                type: object
                x-kubernetes-validations:
                - message: 'mode Sentinel and masterName go together: set both or
                    neither'
                  rule: (self.mode == 'Sentinel') == has(self.masterName)
                - message: sentinelSecretRef needs mode Sentinel
                  rule: self.mode == 'Sentinel' || !has(self.sentinelSecretRef)
                - message: 'a standalone Redis has one address: set mode to Sentinel
                    or Cluster, or keep only the primary''s'
                  rule: self.mode != 'Standalone' || size(self.addresses) == 1
                - message: 'Redis Cluster has only database 0: remove db'
                  rule: self.mode != 'Cluster' || self.db == 0
              wordpress:
                default: {}
                description: WordPress holds what only the site's PHP knows.
                properties:
                  dropIn:
                    default: RedisObjectCache
                    description: DropIn is RedisObjectCache (the Redis Object Cache
                      plugin) or WPRedis (WP Redis).
                    enum:
                    - RedisObjectCache
                    - WPRedis
                    type: string
                  keyPrefix:
                    description: KeyPrefix is WP_REDIS_PREFIX or WP_CACHE_KEY_SALT.
                      The operator's own keys start with it too.
                    maxLength: 256
                    type: string
                  multisite:
                    default: false
                    description: Multisite is true for a network, whose tables and
                      cache keys carry the blog's number.
                    type: boolean
                  postStatuses:
                    description: PostStatuses are the post statuses that the site
                      registers beyond core's.
                    items:
                      description: PostStatus is what WP_Query needs of a register_post_status()
                        call.
                      properties:
                        excludeFromSearch:
                          description: ExcludeFromSearch is true if post_status "any"
                            leaves the status out.
                          type: boolean
                        name:
                          description: Name is the status's key, such as expired.
                          pattern: ^[a-z0-9_-]{1,20}$
                          type: string
                        public:
                          description: Public is true if visitors see posts in this
                            status, so that queries include them by default.
                          type: boolean
                      required:
                      - name
                      type: object
                    maxItems: 200
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  postTypes:
                    description: PostTypes are the post types that the site registers
                      beyond core's, in the order of registration.
                    items:
                      description: PostType is what WP_Query needs of a register_post_type()
                        call.
                      properties:
                        hasArchive:
                          description: HasArchive is true if the type has an archive
                            page, whose queries get no sticky posts.
                          type: boolean
                        hierarchical:
                          description: Hierarchical is true if posts of the type have
                            parents, as pages do.
                          type: boolean
                        name:
                          description: Name is the post type's key, such as product.
                          pattern: ^[a-z0-9_-]{1,20}$
                          type: string
                        queryVar:
                          description: QueryVar is the arg that picks one post of
                            the type by slug. By default it is the name; "" means
                            none.
                          maxLength: 200
                          type: string
                        searchable:
                          description: 'Searchable is the opposite of exclude_from_search:
                            searches and post_type "any" include the type.'
                          type: boolean
                      required:
                      - name
                      type: object
                    maxItems: 500
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  searchStopwords:
                    description: |-
                      SearchStopwords are the words that a search ignores, as wp_search_stopwords gets them. By default they are
                      core's English ones, and a search for several words is refused on a site in another language.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  serializer:
                    default: PHP
                    description: Serializer is Igbinary if the site sets WP_REDIS_IGBINARY,
                      and else PHP.
                    enum:
                    - PHP
                    - Igbinary
                    type: string
                  tablePrefix:
                    default: wp_
                    description: TablePrefix is $table_prefix in wp-config.php.
                    maxLength: 40
                    pattern: ^[A-Za-z0-9_]+$
                    type: string
                  taxonomies:
                    description: |-
                      Taxonomies are the taxonomies that the site registers beyond core's.
                      An item named as one of core's replaces it.
                    items:
                      description: Taxonomy is what WP_Query needs of a register_taxonomy()
                        call.
                      properties:
                        hierarchical:
                          description: Hierarchical is true if its terms have children,
                            as categories do.
                          type: boolean
                        name:
                          description: Name is the taxonomy's key, such as product_cat.
                          maxLength: 32
                          minLength: 1
                          type: string
                        postTypes:
                          description: PostTypes are the types that the taxonomy is
                            registered for.
                          items:
                            maxLength: 64
                            type: string
                          maxItems: 500
                          type: array
                          x-kubernetes-list-type: atomic
                        queryVar:
                          description: QueryVar is the arg that filters by the taxonomy.
                            By default it is the name; "" means none.
                          maxLength: 200
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
                x-kubernetes-validations:
                - message: 'WP Redis stores only PHP''s serialize() format: remove
                    serializer'
                  rule: '!has(self.dropIn) || !has(self.serializer) || self.dropIn
                    != ''WPRedis'' || self.serializer == ''PHP'''
            required:
            - mysql
            - redis
            type: object
            x-kubernetes-validations:
            - message: 'in Redis Cluster a { in wordpress.keyPrefix must open a hash
                tag such as {shop}, or an entry and its lock fall in different slots:
                give the site a prefix without it'
              rule: self.redis.mode != 'Cluster' || !has(self.wordpress.keyPrefix)
                || self.wordpress.keyPrefix.matches('^[^{]*($|[{][^}]+[}])')
          status:
            default:
              observedGeneration: -1
            description: Status reports on the servers.
            properties:
              changeSource:
                description: 'ChangeSource is the source in use: Binlog, Stamps or
                  None.'
                enum:
                - Auto
                - Binlog
                - Stamps
                - None
                type: string
              conditions:
                description: |-
                  Conditions are Ready, SiteFound, FollowingChanges and WatchingLosses, and while they hold:
                  Reconciling, Stalled, ChangesHeldBack and MemoryPressure.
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
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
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
