<CEP patternName="replenish" timeWindow="7d">
  <node id="start" nodeType="start"/>
  <node id="order" nodeType="event">
    <event eventType="order"><var id="quantity" varType="payload"/></event>
  </node>
  <node id="empty" nodeType="event"><event eventType="out-of-stock"/></node>
  <node id="either" nodeType="or"/>
  <node id="end" nodeType="end"/>
  <arc from="start" to="order"/> <arc from="order" to="either"/>
  <arc from="start" to="empty"/> <arc from="empty" to="either"/>
  <arc from="either" to="end"/>
  <grouping id="often" groupingType="repetition" cardinality="10"><member>empty</member></grouping>
  <filter op="gt"><left><varID>quantity</varID></left><right><value>100</value></right></filter>
</CEP>
