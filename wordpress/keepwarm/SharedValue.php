<?php

namespace Keepwarm;

/**
 * A value in the object cache that one request computes while the others wait.
 * The lock is best effort, since wp_cache_add() is not atomic on every drop-in.
 */
final class SharedValue {
	private const LOCK_GROUP   = 'keepwarm_locks';
	private const LOCK_SECONDS = 15;
	private const WAIT_SECONDS = 3;

	/** How long to keep a value that a save may have overtaken, whose purge would have found nothing to delete. */
	private const OVERTAKEN_SECONDS = 2;

	/** Wraps the scalars that some drop-ins would give back as strings. */
	private const WRAPPER = 'keepwarm_scalar';

	private readonly string $lock;

	public function __construct( private readonly string $key, private readonly string $group ) {
		$this->lock = md5( "$group:$key" );
	}

	public function get( callable $callback, int $ttl ): mixed {
		if ( $this->read( false, $value ) ) {
			return $value;
		}
		if ( ! Visitor::sees_only_public_data() ) {
			return $callback();
		}
		$token = bin2hex( random_bytes( 8 ) ) . '.';
		if ( ! wp_cache_add( $this->lock, $token, self::LOCK_GROUP, self::LOCK_SECONDS ) ) {
			return $this->await( $value ) ? $value : $this->compute( $callback, $ttl );
		}
		try {
			// The last holder may have finished between the first look and the lock.
			return $this->read( true, $value ) ? $value : $this->compute( $callback, $ttl );
		} finally {
			if ( in_array( wp_cache_get( $this->lock, self::LOCK_GROUP, true ), array( $token, false ), true ) ) {
				wp_cache_delete( $this->lock, self::LOCK_GROUP );
			}
		}
	}

	private function read( bool $afresh, mixed &$value ): bool {
		$value = wp_cache_get( $this->key, $this->group, $afresh, $found );
		if ( is_array( $value ) && array( self::WRAPPER ) === array_keys( $value ) ) {
			$value = $value[ self::WRAPPER ];
		} elseif ( '' === $value && 'RedisObjectCache' === Backend::drop_in() ) {
			// That is how this drop-in holds null, and so how the operator writes a result with no row.
			$value = null;
		}
		return (bool) $found;
	}

	/** Waits for the value until the lock's holder is done or the time is up. */
	private function await( mixed &$value ): bool {
		$deadline = hrtime( true ) + self::WAIT_SECONDS * 1e9;
		for ( $pause = 2000; hrtime( true ) < $deadline; $pause = min( 2 * $pause, 50000 ) ) {
			$held = false !== wp_cache_get( $this->lock, self::LOCK_GROUP, true );
			if ( $this->read( true, $value ) ) {
				return true;
			}
			if ( ! $held ) {
				break;
			}
			usleep( $pause );
		}
		return false;
	}

	private function compute( callable $callback, int $ttl ): mixed {
		$errors = self::database_errors();
		$stamps = self::stamps();
		$value  = $callback();
		if ( self::database_errors() !== $errors || is_wp_error( $value ) || ! Visitor::sees_only_public_data() ) {
			return $value;
		}
		$ttl    = self::stamps() === $stamps ? $ttl : min( $ttl ?: PHP_INT_MAX, self::OVERTAKEN_SECONDS );
		$stored = is_array( $value ) || is_object( $value ) || ( is_string( $value ) && '' !== $value ) ? $value : array( self::WRAPPER => $value );
		// An add, so that a value which the operator has written meanwhile stays.
		wp_cache_add( $this->key, $stored, $this->group, $ttl );
		return $value;
	}

	/** Unlike $wpdb->last_error, this list is not cleared by the next query, and grows even while errors are suppressed. */
	private static function database_errors(): int {
		return count( $GLOBALS['EZSQL_ERROR'] ?? array() );
	}

	private static function stamps(): array {
		return array_map(
			static fn( string $group ): mixed => wp_cache_get( 'last_changed', $group, true ) ?: wp_cache_get_last_changed( $group ),
			array( 'posts', 'terms' )
		);
	}
}
