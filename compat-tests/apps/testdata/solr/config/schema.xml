<schema name="plain" version="1.7">
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <fieldType name="words" class="solr.TextField">
    <analyzer>
      <tokenizer class="solr.WhitespaceTokenizerFactory"/>
    </analyzer>
  </fieldType>
  <field name="id" type="string" required="true"/>
  <field name="_version_" type="long" indexed="false" stored="false"/>
  <field name="title" type="words"/>
  <uniqueKey>id</uniqueKey>
</schema>
