# shellcheck shell=bash disable=SC2034,SC2154
# What each kind of cluster consists of. Sourced by scripts/cluster, whose variables it shares.

realm=TUSKFS.TEST partner=PARTNER.TEST

# configure KEY=VALUE...: sets Hadoop properties. A later value replaces an earlier one.
configure() {
	local pair
	for pair; do settings[${pair%%=*}]=${pair#*=}; done
}

configure_common() {
	configure \
		"hadoop.tmp.dir=$dir/tmp" \
		fs.trash.interval=1440 \
		ipc.client.connect.retry.interval=200 \
		dfs.datanode.ipc.address=127.0.0.1:0 \
		dfs.replication=1 \
		dfs.heartbeat.interval=1 \
		dfs.namenode.acls.enabled=true \
		dfs.namenode.fs-limits.min-block-size=512 \
		dfs.namenode.fs-limits.max-blocks-per-file=1000000 \
		dfs.namenode.safemode.extension=0 \
		dfs.namenode.resource.du.reserved=0 \
		dfs.namenode.redundancy.considerLoad=false \
		dfs.client.block.write.locateFollowingBlock.{initial.delay.ms=2,retries=14} \
		dfs.datanode.scan.period.hours=-1
}

# add_namenode NAME [SUFFIX [OPTION...]]: SUFFIX is ".nameservice.id" in a cluster with several.
add_namenode() {
	local name=$1 suffix=${2:-}
	listen "$name" rpc 8020
	configure "dfs.namenode.rpc-address$suffix=$address"
	listen "$name" web 9870
	configure "dfs.namenode.$web-address$suffix=$address"
	add_java_node "$name" org.apache.hadoop.hdfs.server.namenode.NameNode \
		-D "dfs.namenode.name.dir=file://$dir/nodes/$name/data" -D "dfs.ha.namenode.id=$name" "${@:3}"
}

add_datanode() {
	local name=$1 host=${settings[dfs.datanode.hostname]:-$host} transfer
	listen "$name" data
	transfer=$address
	listen "$name" web
	add_java_node "$name" org.apache.hadoop.hdfs.server.datanode.DataNode \
		-D "dfs.datanode.data.dir=file://$dir/nodes/$name/data" -D "dfs.datanode.hostname=$host" \
		-D "dfs.datanode.address=$transfer" -D "dfs.datanode.$web.address=$address"
}

profile_default() {
	add_namenode nn1
	add_datanode dn1
	configure "fs.defaultFS=hdfs://$(address_of nn1 rpc)"
}

profile_httpfs() {
	local node=$dir/nodes/httpfs
	profile_default
	listen httpfs web 14000
	add_java_node httpfs -Dhttpfs.{home,log,temp}".dir=$node" "-Dhttpfs.config.dir=$dir/conf" \
		org.apache.hadoop.fs.http.server.HttpFSServerWebServer
	site_xml "httpfs.http.hostname=$host" "httpfs.http.port=${address##*:}" "httpfs.hadoop.config.dir=$dir/conf" \
		{httpfs,hadoop.http}".authentication.signature.secret.file=$node/secret" >"$dir/conf/httpfs-site.xml"
	random_secret >"$node/secret"
	configure "hadoop.proxyuser.$(id -un)."{hosts,groups,users}'=*'
}

# add_name_service ORDER: adds nn1 and nn2, which clients try in that order.
add_name_service() {
	local name provider=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider
	for name in nn1 nn2; do add_namenode $name ".tusk.$name"; done
	mkdir "$dir/edits"
	configure \
		fs.defaultFS=hdfs://tusk \
		dfs.nameservices=tusk \
		"dfs.ha.namenodes.tusk=$1" \
		"dfs.client.failover.proxy.provider.tusk=$provider" \
		"dfs.namenode.shared.edits.dir=file://$dir/edits"
}

profile_ha() {
	local name
	add_name_service nn1,nn2
	for name in dn1 dn2 dn3; do add_datanode $name; done
	add_kms
	configure \
		dfs.replication=3 \
		dfs.block.access.token.enable=true \
		dfs.namenode.ec.system.default.policy=XOR-2-1-1024k
}

profile_observer() {
	add_name_service nn2,nn1
	add_datanode dn1
	configure dfs.namenode.state.context.enabled=true dfs.ha.tail-edits.period=3600s
}

add_kms() {
	local node=$dir/nodes/kms
	listen kms web
	configure "hadoop.security.key.provider.path=kms://http@$address/kms"
	add_java_node kms "-Dkms.config.dir=$dir/conf" "-Dkms.log.dir=$node" \
		org.apache.hadoop.crypto.key.kms.server.KMSWebServer
	site_xml "hadoop.kms.key.provider.uri=jceks://file@$node/keys.jceks" \
		"hadoop.kms.http.host=$host" "hadoop.kms.http.port=${address##*:}" >"$dir/conf/kms-site.xml"
	site_xml 'default.key.acl.'{MANAGEMENT,GENERATE_EEK,DECRYPT_EEK,READ}'=*' >"$dir/conf/kms-acls.xml"
}

# The Router has a mount point named after each order, such as /HASH_ALL, with a folder of that name in both subclusters.
router_orders=(HASH HASH_ALL LOCAL RANDOM SPACE)

profile_router() {
	local name federation=org.apache.hadoop.hdfs.server.federation
	for name in nn1 nn2; do add_namenode $name ".sub-$name" -D "dfs.nameservice.id=sub-$name"; done
	add_datanode dn1
	listen router rpc 8888
	configure "fs.defaultFS=hdfs://$address" "dfs.federation.router.rpc-address=$address"
	listen router web
	configure "dfs.federation.router.http-address=$address"
	listen router admin
	configure "dfs.federation.router.admin-address=$address"
	add_java_node router $federation.router.DFSRouter
	configure \
		{dfs.nameservices,dfs.federation.router.monitor.namenode}=sub-nn1,sub-nn2 \
		dfs.federation.router.{rpc,http,admin}-bind-host=127.0.0.1 \
		dfs.federation.router.default.nameserviceId=sub-nn1 \
		dfs.federation.router.{monitor.localnamenode,safemode}.enable=false \
		dfs.federation.router.{heartbeat.interval,cache.ttl}=1000 \
		"dfs.federation.router.file.resolver.client.class=$federation.resolver.MultipleDestinationMountTableResolver" \
		"dfs.federation.router.store.driver.class=$federation.store.driver.impl.StateStoreFileImpl" \
		"dfs.federation.router.store.driver.file.directory=$dir/nodes/router/state"
}

add_mount_points() {
	local order name table=()
	for order in "${router_orders[@]}"; do
		for name in nn1 nn2; do make_public_folder $name "/$order"; done
		table+=("," "/$order" "sub-nn1,sub-nn2" "/$order" -order "$order" -mode 777)
	done
	for name in nn1 nn2; do
		make_public_folder $name /alone
		table+=("," "/$name" "sub-$name" /alone -mode 777)
	done
	await router "$0" java org.apache.hadoop.hdfs.tools.federation.RouterAdmin -addAll "${table[@]:1}"
	await router reports router FederationState "\"MountTable\".*/alone"
}

profile_secure() {
	host=localhost web=https
	profile_default
	add_kdc
	add_certificate
	configure \
		hadoop.security.authentication=kerberos \
		hadoop.rpc.protection=authentication \
		hadoop.http.filter.initializers=org.apache.hadoop.security.AuthenticationFilterInitializer \
		hadoop.http.authentication.type=kerberos \
		{hadoop.http,dfs.web}".authentication.kerberos.principal=HTTP/$host@$realm" \
		{hadoop.http,dfs.web}".authentication.kerberos.keytab=$dir/keytabs/service.keytab" \
		dfs.{namenode,datanode}".kerberos.principal=hdfs/_HOST@$realm" \
		dfs.{namenode,datanode}".keytab.file=$dir/keytabs/service.keytab" \
		dfs.block.access.token.enable=true \
		dfs.data.transfer.protection=authentication \
		dfs.http.policy=HTTPS_ONLY
	exports+=("KRB5_CONFIG=$dir/conf/krb5.conf" "KRB5CCNAME=FILE:$dir/ticket" "SSL_CERT_FILE=$dir/conf/certificate.pem")
}

# add_kdc makes a realm with the superuser hdfs and the users alice and bob, each with a keytab.
# The same KDC serves a second realm, whose user dave may use the services of the first.
add_kdc() {
	local node=$dir/nodes/kdc user trust
	command -v kadmin.local >/dev/null || die "the secure profile needs MIT Kerberos: apt-get install krb5-admin-server"
	listen kdc rpc
	add_node kdc env "KRB5_KDC_PROFILE=$dir/conf/krb5.conf" krb5kdc -n -r $realm -r $partner -P "$node/kdc.pid"
	cat >"$dir/conf/krb5.conf" <<-END
		[libdefaults]
		default_realm = $realm
		dns_lookup_kdc = false
		dns_canonicalize_hostname = false
		rdns = false
		udp_preference_limit = 1
		[realms]
		$realm = {
		kdc = 127.0.0.1:${address##*:}
		kdc_listen = 127.0.0.1:${address##*:}
		kdc_tcp_listen = 127.0.0.1:${address##*:}
		database_name = $node/principal
		key_stash_file = $node/stash
		max_renewable_life = 7d
		}
		$partner = {
		kdc = 127.0.0.1:${address##*:}
		kdc_listen = 127.0.0.1:${address##*:}
		kdc_tcp_listen = 127.0.0.1:${address##*:}
		database_name = $node/partner
		key_stash_file = $node/partner-stash
		}
	END
	mkdir "$dir/keytabs"
	(
		export KRB5_CONFIG=$dir/conf/krb5.conf KRB5_KDC_PROFILE=$dir/conf/krb5.conf
		kdb5_util create -s -P "$(random_secret)"
		kdb5_util create -s -P "$(random_secret)" -r $partner
		trust="addprinc -pw $(random_secret) krbtgt/$realm@$partner"
		printf '%s\n' "$trust" "addprinc -randkey dave@$partner" "ktadd -k \"$dir/keytabs/dave.keytab\" dave@$partner" |
			kadmin.local -r $partner
		{
			echo "$trust"
			printf 'addprinc -randkey %s\n' {hdfs,HTTP}"/$host" hdfs alice bob
			echo "ktadd -k \"$dir/keytabs/service.keytab\" hdfs/$host HTTP/$host"
			for user in hdfs alice bob; do echo "ktadd -k \"$dir/keytabs/$user.keytab\" $user"; done
		} | kadmin.local
	) >"$node/log" 2>&1 || die "could not create the Kerberos realm: $(<"$node/log")"
}

add_certificate() {
	local password
	password=$(random_secret)
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj "/CN=$host" \
		-addext "subjectAltName=DNS:$host,IP:127.0.0.1" \
		-keyout "$dir/key.pem" -out "$dir/conf/certificate.pem" 2>/dev/null
	openssl pkcs12 -export -inkey "$dir/key.pem" -in "$dir/conf/certificate.pem" -passout "pass:$password" \
		-out "$dir/keystore.p12"
	site_xml ssl.server.keystore.{type=pkcs12,"location=$dir/keystore.p12",{key,}"password=$password"} \
		>"$dir/conf/ssl-server.xml"
}

random_secret() { openssl rand -hex 16; }
