<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
  </updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler"/>
</config>
