<?php

namespace Keepwarm;

use WP_Post_Type;
use WP_Taxonomy;

/**
 * Writes the CacheBackend manifest, from what only this site's PHP knows. It holds no credential.
 */
final class Backend {
	private const NAME = '/^[a-z0-9_-]{1,20}$/D';

	/** Returns the backend's name for the drop-in, or null if there is none or it is of another kind. */
	public static function drop_in(): ?string {
		global $wp_object_cache;
		return match ( true ) {
			! wp_using_ext_object_cache() => null,
			defined( 'WP_REDIS_OBJECT_CACHE' ) => WP_REDIS_USE_CACHE_GROUPS ? null : 'WPRedis',
			method_exists( $wp_object_cache, 'redis_status' ) => self::setting( 'WP_REDIS_SERIALIZER' ) ? null : 'RedisObjectCache',
			default => null,
		};
	}

	public static function manifest(): string {
		$yaml = "---\n"
			. "# Check the addresses, which must hold from the operator's pods. Each secretRef names a Secret\n"
			. "# labelled keepwarm.dev/credentials: \"true\", with the keys username and password.\n"
			. ( self::drop_in() ? '' : "# This site has no drop-in that keepwarm supports. It needs Redis Object Cache or WP Redis.\n" )
			. "apiVersion: keepwarm.dev/v1alpha1\nkind: CacheBackend\nmetadata: {name: default}\nspec:\n";
		foreach ( array( 'mysql', 'redis', 'wordpress' ) as $block ) {
			$yaml .= "  $block:\n";
			foreach ( array_filter( self::$block() ) as $name => $value ) {
				$items = is_array( $value ) && is_array( $value[0] ?? null ) ? $value : null;
				$yaml .= "    $name:" . ( $items ? "\n      - " : ' ' ) . implode( "\n      - ", array_map( Source::yaml( ... ), $items ?? array( $value ) ) ) . "\n";
			}
		}
		return $yaml;
	}

	private static function mysql(): array {
		global $wpdb;
		[ $host, $port ] = $wpdb->parse_db_host( DB_HOST ) ?: array( null, null );
		// Without DB_CHARSET, only the server knows.
		$charset = (string) $wpdb->get_var( 'SELECT @@character_set_client' );
		return array(
			'address'   => self::address( $host, $port, 'mysql', 3306 ),
			'database'  => DB_NAME,
			'charset'   => 0 === strpos( $charset, 'utf8' ) ? 'utf8mb4' : $charset,
			'secretRef' => array( 'name' => 'keepwarm-mysql' ),
		);
	}

	private static function redis(): array {
		$server = 'WPRedis' === self::drop_in() ? (array) ( $GLOBALS['redis_server'] ?? array() ) : array(
			'host'     => self::setting( 'WP_REDIS_HOST' ),
			'port'     => self::setting( 'WP_REDIS_PORT' ),
			'database' => self::setting( 'WP_REDIS_DATABASE' ),
			'auth'     => self::setting( 'WP_REDIS_PASSWORD' ),
		);
		return array(
			'addresses' => array( self::address( $server['host'] ?? null, $server['port'] ?? null, 'redis', 6379 ) ),
			'db'        => (int) ( $server['database'] ?? 0 ),
			'secretRef' => empty( $server['auth'] ) ? null : array( 'name' => 'keepwarm-redis' ),
		);
	}

	private static function wordpress(): array {
		global $wpdb;
		$is_wp_redis = 'WPRedis' === self::drop_in();
		$igbinary    = ! $is_wp_redis && self::setting( 'WP_REDIS_IGBINARY' ) && extension_loaded( 'igbinary' );
		return array(
			'tablePrefix'     => $wpdb->base_prefix,
			'multisite'       => is_multisite(),
			'dropIn'          => self::drop_in(),
			'keyPrefix'       => (string) self::setting( $is_wp_redis ? 'WP_CACHE_KEY_SALT' : 'WP_REDIS_PREFIX' ),
			'serializer'      => $igbinary ? 'Igbinary' : 'PHP',
			'postTypes'       => array_map( self::post_type( ... ), self::own( get_post_types( array( '_builtin' => false ), 'objects' ) ) ),
			'taxonomies'      => array_map( self::taxonomy( ... ), array_values( array_filter( get_taxonomies( array(), 'objects' ), self::differs_from_core( ... ) ) ) ),
			'postStatuses'    => array_map( self::post_status( ... ), self::own( get_post_stati( array( '_builtin' => false ), 'objects' ) ) ),
			'searchStopwords' => str_starts_with( get_locale(), 'en_' ) && ! has_filter( 'wp_search_stopwords' ) ? null : self::stopwords(),
		);
	}

	/** Under wp-admin the language is the user's, and not the site's. */
	private static function stopwords(): array {
		$switched = switch_to_locale( get_locale() );
		$words    = ( fn(): array => (array) $this->get_search_stopwords() )->call( new \WP_Query() );
		if ( $switched ) {
			restore_previous_locale();
		}
		return array_values( array_map( 'strval', $words ) );
	}

	private static function own( array $registered ): array {
		return array_values( array_filter( $registered, static fn( object $one ): bool => (bool) preg_match( self::NAME, $one->name ) ) );
	}

	/** Sites add their types to core's categories and tags. */
	private static function differs_from_core( WP_Taxonomy $taxonomy ): bool {
		return ! $taxonomy->_builtin || ( in_array( $taxonomy->name, array( 'category', 'post_tag' ), true ) && array( 'post' ) !== $taxonomy->object_type );
	}

	private static function post_type( WP_Post_Type $type ): array {
		return self::item(
			$type->name,
			array(
				'searchable'   => ! $type->exclude_from_search,
				'hierarchical' => (bool) $type->hierarchical,
				'hasArchive'   => (bool) $type->has_archive,
			),
			$type->query_var
		);
	}

	/** A taxonomy that is not publicly queryable has a query var under wp-admin only. */
	private static function taxonomy( WP_Taxonomy $taxonomy ): array {
		return self::item(
			$taxonomy->name,
			array(
				'postTypes'    => array_values( array_filter( (array) $taxonomy->object_type, 'is_string' ) ),
				'hierarchical' => (bool) $taxonomy->hierarchical,
			),
			false === $taxonomy->publicly_queryable ? '' : $taxonomy->query_var
		);
	}

	private static function post_status( object $status ): array {
		return self::item(
			$status->name,
			array(
				'public'            => (bool) $status->public,
				'excludeFromSearch' => (bool) $status->exclude_from_search,
			),
			$status->name
		);
	}

	/** Leaves out what has its default. */
	private static function item( string $name, array $fields, mixed $query_var ): array {
		return array( 'name' => $name ) + array_filter( $fields ) + ( $query_var === $name ? array() : array( 'queryVar' => (string) $query_var ) );
	}

	/** A socket or a missing host gives way to the usual name of a Service. */
	private static function address( mixed $host, mixed $port, string $usual_host, int $usual_port ): string {
		$host = preg_replace( '~^\w+://~', '', (string) $host );
		if ( filter_var( $host, FILTER_VALIDATE_IP, FILTER_FLAG_IPV6 ) ) {
			$host = "[$host]";
		} elseif ( ! preg_match( '/^[\w.-]+$/D', $host ) ) {
			$host = $usual_host;
		}
		return $host . ':' . ( (int) $port > 0 ? (int) $port : $usual_port );
	}

	private static function setting( string $name ): mixed {
		return defined( $name ) ? constant( $name ) : null;
	}
}
