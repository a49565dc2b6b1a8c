import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.solr.embedded.JettyConfig;
import org.apache.solr.embedded.JettySolrRunner;

/** One SolrCloud node. It starts no ZooKeeper of its own. */
public final class SolrNode {
    private SolrNode() {
    }

    /** Takes a connect string, a home directory and a port. */
    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of(args[1], "solr.xml"), """
                <solr>
                  <solrcloud>
                    <str name="host">127.0.0.1</str>
                    <int name="hostPort">${hostPort}</int>
                    <str name="hostContext">solr</str>
                    <int name="zkClientTimeout">15000</int>
                  </solrcloud>
                  <metrics enabled="false"/>
                </solr>
                """);
        System.setProperty("zkHost", args[0]);
        Properties node = new Properties();
        node.setProperty("zkHost", args[0]);
        JettyConfig jetty = JettyConfig.builder().setPort(Integer.parseInt(args[2])).build();
        new JettySolrRunner(args[1], node, jetty).start();
        Thread.currentThread().join();
    }
}
