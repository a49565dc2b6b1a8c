package org.apache.curator.test;

import java.util.Properties;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;

/**
 * Starts gozk for TestingServer and TestingCluster. Curator has no hook for that, so this class
 * takes the name of the one that they call, and must come before it on the class path.
 */
public final class ZooKeeperServerEmbeddedAdapter implements ZooKeeperMainFace {
    private volatile GozkProcess server;

    /** Curator makes one for each start of a server. */
    public ZooKeeperServerEmbeddedAdapter() {}

    @Override
    public void start(QuorumPeerConfigBuilder builder) {
        try {
            server = GozkProcess.start(config(builder), System.getProperties());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new FailedServerStartException(e);
        } catch (Exception e) {
            throw new FailedServerStartException(e);
        }
    }

    private static Properties config(QuorumPeerConfigBuilder builder) throws Exception {
        Properties config = new Properties();
        // Tests reach an embedded server's settings through these static fields.
        config.setProperty("reconfigEnabled", String.valueOf(QuorumPeerConfig.isReconfigEnabled()));
        config.setProperty("standaloneEnabled", String.valueOf(QuorumPeerConfig.isStandaloneEnabled()));
        // An InstanceSpec's custom properties need not be strings.
        builder.buildProperties().forEach((key, value) -> config.setProperty(key.toString(), value.toString()));
        config.setProperty("admin.enableServer", "false");
        config.setProperty("4lw.commands.whitelist", "*");
        return config;
    }

    @Override
    public int getClientPort() {
        return server.port();
    }

    @Override
    public void kill() {
        if (server != null) {
            server.kill();
        }
    }

    @Override
    public void close() {
        if (server != null) {
            server.stop();
        }
    }
}
