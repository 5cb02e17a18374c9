package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CacheBackendSpec describes one site's, or one network's, MySQL and Redis.
//
// +kubebuilder:validation:XValidation:rule="self.redis.mode != 'Cluster' || !has(self.wordpress.keyPrefix) || self.wordpress.keyPrefix.matches('^[^{]*($|[{][^}]+[}])')",message="in Redis Cluster a { in wordpress.keyPrefix must open a hash tag such as {shop}, or an entry and its lock fall in different slots: give the site a prefix without it"
type CacheBackendSpec struct {
	// MySQL is the server that queries run on. It may be a read replica; see changes.writer.
	// +required
	MySQL MySQL `json:"mysql"`

	// Redis is where the entries are kept.
	// +required
	Redis Redis `json:"redis"`

	// WordPress holds what only the site's PHP knows.
	// +kubebuilder:default={}
	// +optional
	WordPress WordPress `json:"wordpress,omitzero"`

	// Changes says how writes to the database are noticed.
	// +kubebuilder:default={}
	// +optional
	Changes Changes `json:"changes,omitzero"`
}

// Address is a TCP address as host:port.
// +kubebuilder:validation:MaxLength=260
// +kubebuilder:validation:XValidation:rule="self.matches('^([A-Za-z0-9._-]+|[[][0-9A-Fa-f:.]+[]]):[0-9]{1,5}$')",message="write host:port, such as mysql:3306 or redis:6379, with no scheme, user or path"
type Address string

// Login says how to sign in to a server.
type Login struct {
	// Username is the account's name. By default it is the Secret's key username.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Username string `json:"username,omitempty"`

	// SecretRef names the Secret with the password. Leave it out for an account that has none.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// TLS, when present, encrypts the connection and verifies the server: tls: {} trusts the system's roots.
	// +optional
	TLS *TLS `json:"tls,omitempty"`
}

// SecretReference names a Secret in the same namespace, labelled keepwarm.dev/credentials: "true".
type SecretReference struct {
	LocalReference `json:",inline"`

	// PasswordKey is the key that holds the password.
	// +kubebuilder:default=password
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PasswordKey string `json:"passwordKey,omitempty"`
}

// TLS says whom to trust and how to identify the operator.
type TLS struct {
	// CARef names the certificates to trust in place of the system's roots.
	// +optional
	CARef *CAReference `json:"caRef,omitempty"`

	// ClientCertRef names a labelled Secret with the keys tls.crt and tls.key.
	// +optional
	ClientCertRef *LocalReference `json:"clientCertRef,omitempty"`

	// ServerName is the name that the server's certificate must bear. By default it is the address's host.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServerName string `json:"serverName,omitempty"`
}

// CAReference names PEM certificates in the same namespace.
type CAReference struct {
	LocalReference `json:",inline"`

	// Kind is Secret, which must be labelled, or ConfigMap.
	// +kubebuilder:default=Secret
	// +kubebuilder:validation:Enum=Secret;ConfigMap
	// +optional
	Kind string `json:"kind,omitempty"`

	// Key is the key that holds the certificates.
	// +kubebuilder:default=ca.crt
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// MySQLServer is a MySQL or MariaDB server and an account on it.
// +kubebuilder:validation:XValidation:rule="has(self.username) || has(self.secretRef)",message="name the account: set username, or a secretRef whose Secret has the key username"
type MySQLServer struct {
	// Address is the server's host:port, such as mysql:3306.
	// +required
	Address Address `json:"address"`

	Login `json:",inline"`
}

// Charset is the character set in which a site talks to MySQL. WordPress takes utf8 for utf8mb4.
// +kubebuilder:validation:Enum=utf8mb4;utf8;latin1
type Charset string

// CharsetLatin1 is the one character set that changes how the operator connects.
const CharsetLatin1 Charset = "latin1"

// MySQL is the database that queries run on.
type MySQL struct {
	MySQLServer `json:",inline"`

	// Database is the site's database, DB_NAME in wp-config.php.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	// +required
	Database string `json:"database"`

	// Charset is DB_CHARSET in wp-config.php. It is needed if that is latin1, or if the site's tables are not in UTF-8.
	// +optional
	Charset Charset `json:"charset,omitempty"`

	// MaxConcurrentQueries caps the rebuilds that run at once, across all replicas.
	// +kubebuilder:default=4
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	MaxConcurrentQueries int32 `json:"maxConcurrentQueries,omitempty"`
}

// RedisMode is a Redis topology.
// +kubebuilder:validation:Enum=Standalone;Sentinel;Cluster
type RedisMode string

// The topologies.
const (
	RedisStandalone RedisMode = "Standalone"
	RedisSentinel   RedisMode = "Sentinel"
	RedisCluster    RedisMode = "Cluster"
)

// Redis is the Redis or Valkey that the site's object cache uses.
//
// +kubebuilder:validation:XValidation:rule="(self.mode == 'Sentinel') == has(self.masterName)",message="mode Sentinel and masterName go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="self.mode == 'Sentinel' || !has(self.sentinelSecretRef)",message="sentinelSecretRef needs mode Sentinel"
// +kubebuilder:validation:XValidation:rule="self.mode != 'Standalone' || size(self.addresses) == 1",message="a standalone Redis has one address: set mode to Sentinel or Cluster, or keep only the primary's"
// +kubebuilder:validation:XValidation:rule="self.mode != 'Cluster' || self.db == 0",message="Redis Cluster has only database 0: remove db"
type Redis struct {
	// Addresses are the host:port of the server, of the sentinels, or of some nodes of the cluster.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +required
	Addresses []Address `json:"addresses"`

	// Mode is Standalone, Sentinel or Cluster.
	// +kubebuilder:default=Standalone
	// +optional
	Mode RedisMode `json:"mode,omitempty"`

	// MasterName is the name under which the sentinels know the primary.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +optional
	MasterName string `json:"masterName,omitempty"`

	// DB is the database number, WP_REDIS_DATABASE in wp-config.php.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +optional
	DB int32 `json:"db,omitempty"`

	Login `json:",inline"`

	// SentinelSecretRef names the Secret with the sentinels' own password, and their username if any.
	// +optional
	SentinelSecretRef *SecretReference `json:"sentinelSecretRef,omitempty"`
}

// ChangeSource names a way to notice writes.
// +kubebuilder:validation:Enum=Auto;Binlog;Stamps;None
type ChangeSource string

// The change sources.
const (
	SourceAuto   ChangeSource = "Auto"
	SourceBinlog ChangeSource = "Binlog"
	SourceStamps ChangeSource = "Stamps"
	SourceNone   ChangeSource = "None"
)

// Changes says how writes are noticed and how much database time they may cost.
type Changes struct {
	// Source is Binlog, Stamps (WordPress's last_changed keys) or None.
	// Auto takes the binlog if the server allows it and logs rows, and else the stamps.
	// +kubebuilder:default=Auto
	// +optional
	Source ChangeSource `json:"source,omitempty"`

	// BudgetPercent is the share of one connection's time that change-driven rebuilds may take,
	// across all replicas.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=6400
	// +optional
	BudgetPercent int32 `json:"budgetPercent,omitempty"`

	// Writer is the server to read the binlog from, when mysql.address is a read replica of it.
	// +optional
	Writer *MySQLServer `json:"writer,omitempty"`
}

// CacheBackendStatus reports on the backend's servers.
type CacheBackendStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, SiteFound, FollowingChanges and WatchingLosses, and while they hold:
	// Reconciling, Stalled, ChangesHeldBack and MemoryPressure.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// ChangeSource is the source in use: Binlog, Stamps or None.
	// +optional
	ChangeSource ChangeSource `json:"changeSource,omitempty"`
}

// CacheBackend is one site's, or one network's, MySQL and Redis.
// Whoever may create a CachedQuery in its namespace can read all that its MySQL account can.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=keepwarm
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Changes",type=string,JSONPath=`.status.changeSource`
// +kubebuilder:printcolumn:name="Site",type=string,JSONPath=`.status.conditions[?(@.type=="SiteFound")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="MySQL",type=string,JSONPath=`.spec.mysql.address`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type CacheBackend struct {
	metav1.TypeMeta `json:",inline"`
	// ObjectMeta is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec describes the servers and the site.
	// +required
	Spec CacheBackendSpec `json:"spec"`

	// Status reports on the servers.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status CacheBackendStatus `json:"status,omitzero"`
}

// CacheBackendList is a list of CacheBackend objects.
// +kubebuilder:object:root=true
type CacheBackendList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []CacheBackend `json:"items"`
}
