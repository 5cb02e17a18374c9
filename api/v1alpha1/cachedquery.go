package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Reader says who reads an entry, which decides its key and its encoding.
// +kubebuilder:validation:Enum=ObjectCache;JSON;WPQuery
type Reader string

// The readers.
const (
	ReaderObjectCache Reader = "ObjectCache"
	ReaderJSON        Reader = "JSON"
	ReaderWPQuery     Reader = "WPQuery"
)

// Shape names the $wpdb call whose result an SQL entry holds.
// +kubebuilder:validation:Enum=Rows;AssocRows;Row;Column;Value
type Shape string

// The shapes.
const (
	ShapeRows      Shape = "Rows"
	ShapeAssocRows Shape = "AssocRows"
	ShapeRow       Shape = "Row"
	ShapeColumn    Shape = "Column"
	ShapeValue     Shape = "Value"
)

// Freshness names what bounds the time from a write to its showing in the cache.
// +kubebuilder:validation:Enum=Binlog;Stamps;TTL
type Freshness string

// The kinds of freshness.
const (
	FreshnessBinlog Freshness = "Binlog"
	FreshnessStamps Freshness = "Stamps"
	FreshnessTTL    Freshness = "TTL"
)

// CachedQuerySpec declares a query and how to keep its result in Redis.
//
// +kubebuilder:validation:XValidation:rule="[has(self.args), has(self.phpArgs), has(self.sql)].exists_one(given, given)",message="state the query in exactly one way: keep one of args, phpArgs and sql"
// +kubebuilder:validation:XValidation:rule="!has(self.refreshEvery) || ![self.ttl, self.refreshEvery].all(d, d.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')) || duration(self.refreshEvery) < duration(self.ttl)",message="refreshEvery must be below ttl: lower it, or leave it out to refresh at two thirds of ttl"
// +kubebuilder:validation:XValidation:rule="self.reader != 'ObjectCache' || has(self.key) == has(self.group)",message="give key and group together, as in wp_cache_get($key, $group)"
// +kubebuilder:validation:XValidation:rule="self.reader != 'ObjectCache' || !has(self.sql) || has(self.key)",message="sql has no derived key: add the key and group that your code passes to wp_cache_get()"
// +kubebuilder:validation:XValidation:rule="self.reader != 'JSON' || (has(self.key) && !has(self.group))",message="the JSON reader needs a key and takes no group"
// +kubebuilder:validation:XValidation:rule="self.reader != 'WPQuery' || !(has(self.key) || has(self.group))",message="the WPQuery reader derives its key: remove key and group"
// +kubebuilder:validation:XValidation:rule="!has(self.sql) || !has(self.ignoreArgs) || size(self.ignoreArgs) == 0",message="ignoreArgs applies to args and phpArgs: remove it"
type CachedQuerySpec struct {
	// BackendRef names the CacheBackend, in this namespace, that holds the site's MySQL and Redis.
	// +kubebuilder:default={name: default}
	// +optional
	BackendRef LocalReference `json:"backendRef,omitzero"`

	// BlogID picks the site of a multisite network.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +optional
	BlogID int64 `json:"blogID,omitempty"`

	// Args are WP_Query args as plain YAML. The API server sorts map keys, so write an orderby
	// with several keys as a list of one-key maps. The derived key is the one that keepwarm_query() computes.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Args *runtime.RawExtension `json:"args,omitempty"`

	// PHPArgs are WP_Query args pasted from PHP source: array(...), [...] or a quoted query string.
	// Order and types survive, so the derived key is wp_q_ + md5(serialize($args)).
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	PHPArgs string `json:"phpArgs,omitempty"`

	// SQL is one SELECT, run with the grants of the backend's account.
	// +optional
	SQL *SQLQuery `json:"sql,omitempty"`

	// TTL is how long the entry lives in Redis after a rebuild, such as 1h. At least 1s.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$') || duration(self) >= duration('1s')",message="ttl must be at least 1s"
	// +required
	TTL Duration `json:"ttl"`

	// RefreshEvery is the time between timed rebuilds, less up to 10% of jitter that is stable per key.
	// At least 500ms and below ttl. The default is two thirds of ttl.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$') || duration(self) >= duration('500ms')",message="refreshEvery must be at least 500ms"
	// +optional
	RefreshEvery Duration `json:"refreshEvery,omitempty"`

	// Timeout is how long a rebuild may run before the server stops it. From 100ms to 1h.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^([0-9]{1,6}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$') || (duration(self) >= duration('100ms') && duration(self) <= duration('1h'))",message="timeout must be from 100ms to 1h"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// StaleIfError is how long past its TTL the last good value is kept while rebuilds fail.
	// With 0s it lapses at its TTL.
	// +kubebuilder:default="1h"
	// +optional
	StaleIfError Duration `json:"staleIfError,omitempty"`

	// FollowChanges rebuilds the entry when the backend's change source sees a write that can affect it.
	// With false, only the timed refresh picks up writes.
	// +kubebuilder:default=true
	// +optional
	FollowChanges *bool `json:"followChanges,omitempty"`

	// Suspend stops all work on the entry, which then lapses at its TTL.
	// +kubebuilder:default=false
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Reader says who reads the entry: ObjectCache for wp_cache_get(), JSON for a GET from any language,
	// or WPQuery for a plain WP_Query through the must-use plugin.
	// +kubebuilder:default=ObjectCache
	// +optional
	Reader Reader `json:"reader,omitempty"`

	// Key is the first argument of wp_cache_get(), or for the JSON reader the Redis key after the
	// backend's keyPrefix. By default it is derived from the args.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Key string `json:"key,omitempty"`

	// Group is the second argument of wp_cache_get(). A derived key is in distributed_queries.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Group *string `json:"group,omitempty"`

	// IgnoreArgs lists args that WordPress core does not know and that do not change this site's result,
	// such as a plugin's marker. Any other unknown arg is refused.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	// +optional
	IgnoreArgs []string `json:"ignoreArgs,omitempty"`
}

// SQLQuery is one SELECT and the shape of its result.
type SQLQuery struct {
	// Query is the statement, with a ? for each parameter.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	// +required
	Query string `json:"query"`

	// Params are the values of the ? marks, in order: strings, numbers, booleans or null.
	// +kubebuilder:validation:MaxItems=10000
	// +listType=atomic
	// +optional
	Params []apiextensionsv1.JSON `json:"params,omitempty"`

	// Shape is Rows for $wpdb->get_results(), AssocRows for the same with ARRAY_A,
	// Row for get_row(), Column for get_col() and Value for get_var().
	// +kubebuilder:default=Rows
	// +optional
	Shape Shape `json:"shape,omitempty"`

	// Tables names the tables that the statement reads through a view or a function,
	// so that a write to one of them rebuilds the entry. The JSON reader needs it to take text from a view
	// or function, and no posts table may be among them.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=129
	// +listType=atomic
	// +optional
	Tables []string `json:"tables,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`
}

// CachedQueryStatus reports on the entry. Its figures are samples, written on transitions
// and at most once a minute otherwise; live figures are metrics.
type CachedQueryStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready or Suspended, and while they hold: Reconciling, Stalled, Stale and Unread.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// RedisKey is the entry's final key in Redis.
	// +optional
	RedisKey string `json:"redisKey,omitempty"`

	// Freshness says what picks up a write: Binlog, Stamps, or only the TTL.
	// +optional
	Freshness Freshness `json:"freshness,omitempty"`

	// LastRefreshTime is when the sampled rebuild was written.
	// +optional
	LastRefreshTime *metav1.Time `json:"lastRefreshTime,omitempty"`

	// Rows is the number of posts or rows in the sampled rebuild.
	// +optional
	Rows *int64 `json:"rows,omitempty"`

	// Bytes is the size of the sampled value.
	// +optional
	Bytes int64 `json:"bytes,omitempty"`

	// Duration is how long the sampled rebuild took, such as 1.2ms.
	// +optional
	Duration string `json:"duration,omitempty"`

	// LastHandledRefresh echoes the keepwarm.dev/refresh annotation once its rebuild has ended.
	// +optional
	LastHandledRefresh string `json:"lastHandledRefresh,omitempty"`

	// Advice says what would make the rebuild cheaper. The operator never acts on it.
	// +listType=atomic
	// +optional
	Advice []string `json:"advice,omitempty"`
}

// CachedQuery keeps one query's result in Redis, and replaces it before it expires.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=cq,categories=keepwarm
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[0].reason`
// +kubebuilder:printcolumn:name="TTL",type=string,JSONPath=`.spec.ttl`
// +kubebuilder:printcolumn:name="Freshness",type=string,JSONPath=`.status.freshness`
// +kubebuilder:printcolumn:name="Refreshed",type=date,JSONPath=`.status.lastRefreshTime`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Rows",type=integer,JSONPath=`.status.rows`,priority=1
// +kubebuilder:printcolumn:name="Took",type=string,JSONPath=`.status.duration`,priority=1
// +kubebuilder:printcolumn:name="Key",type=string,JSONPath=`.status.redisKey`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[0].message`,priority=1
type CachedQuery struct {
	metav1.TypeMeta `json:",inline"`
	// ObjectMeta is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec declares the query.
	// +required
	Spec CachedQuerySpec `json:"spec"`

	// Status reports on the entry.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status CachedQueryStatus `json:"status,omitzero"`
}

// CachedQueryList is a list of CachedQuery objects.
// +kubebuilder:object:root=true
type CachedQueryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []CachedQuery `json:"items"`
}
